#!/bin/sh
# Children neither hang nor count their parent's launches again.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend
use_device

step "fork, vfork and system after a launch"
launches 2 drive init create module="$image" launch unload module="$image" launch sync \
    fork [ say=child ] wait _Fork [ ] wait vfork wait system=true sum

step "a child that tries the driver, which refuses it"
launches 1 drive init create module="$image" launch sync fork [ try unload try destroy ] wait

step "a child that outlives its parent"
profiled 0 sh -c '"$@" | cat' - drive init create module="$image" launch fork [ sleep=300 ]
expect_silence
expect_launches 1

step "children that fork before any use of the GPU have their own counts"
launches 4 drive repeat=3 [ fork [ init create module="$image" launch ] ] wait \
    init create module="$image" launch

step "a child with a name of its own"
profiled 0 GPUPROF_FILE=%p.profraw drive fork [ init create module="$image" launch launch ] wait \
    init create module="$image" launch
expect_equal "$(for file in *.profraw; do counts "$file" work; done | sort | paste -sd,)" \
    "40 240 80,80 480 160"

step "forks while other threads are inside the library"
launches 200 drive init create threads=4 [ repeat=50 [ module="$image" launch unload ] ] \
    repeat=40 [ fork [ ] vfork wait ] join

step "forks while the profile is being written"
# The real driver's exit handlers do not survive such a fork.
on_gpu || for _ in 1 2 3 4 5; do
    rm -f "$profile"
    profiled 0 sh -c '"$@" | cat' - drive init create module="$image" launch sync \
        threads=2 [ repeat=200 [ fork [ _exit=0 ] ] ] sleep=2
    expect_silence
    expect_launches 1
done
