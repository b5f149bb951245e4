#!/bin/sh
# Programs that change their folder, environment or descriptors.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend plain
use_device

step "the profile goes where the program began"
mkdir elsewhere
launches 1 drive chdir="$PWD/elsewhere" init create module="$image" launch
expect_files "$profile" "$mapping"

step "clearenv before the first load"
profiled 0 LLVM_PROFILE_FILE=a/b.profraw drive init clearenv chdir=/ create module="$image" launch
expect_silence
expect_launches 1 a/nvptx64-nvidia-cuda.b.profraw

step "all descriptors closed"
# The real driver needs its own, so there they are closed before it starts.
launches 1 drive close=0 init create module="$image" launch
on_gpu || launches 2 drive init create module="$image" launch unload close=0 module="$image" launch

step "descriptor 2 reused for the program's data"
for code in "$image" "$cache/plain/work.fatbin"; do
    profiled 0 GPUPROF_VERBOSE=2 drive close=2 open=data init create module="$code" launch
    expect_equal "$(cat data)" mine
done
expect_launches 1

step "standard error is a pipe that nobody reads"
mkfifo pipe
# shellcheck disable=SC2016 # The inner shell expands it.
profiled 7 GPUPROF_VERBOSE=2 sh -c 'exec 3<>pipe 2>pipe 3<&-; exec "$@"' - \
    drive init create module="$image" launch exit=7
expect_launches 1
