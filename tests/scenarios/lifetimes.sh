#!/bin/sh
# Images and contexts that come and go: the profile is the sum of all their lives.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend apps
use_device

for call in module library; do
    step "$call: unload, destroy, reset and release"
    launches 3 drive init create repeat=3 [ $call="$image" launch unload ]
    launches 3 drive init repeat=2 [ create $call="$image" launch destroy ] create $call="$image" launch
    launches 3 drive init retain repeat=2 [ $call="$image" launch reset retain ] $call="$image" launch
    launches 2 drive init repeat=2 [ retain $call="$image" launch release active ]

    step "$call: a release that is not the last loses and repeats nothing"
    launches 3 drive init retain retain $call="$image" launch release launch sum retain release \
        launch release active

    step "$call: teardown while another context, or none, is current"
    launches 1 drive init create=0 $call="$image" launch create=1 destroy=0 current
    launches 1 drive init retain $call="$image" launch context=none release current active
done

step "one library in several contexts, loaded before any of them"
launches 4 drive init library="$image" create=0 launch create=1 launch launch destroy=0 \
    retain launch context=none unload current

step "a library outlives a reset"
launches 3 drive init library="$image" retain launch reset retain launch launch sum
launches 4 "$apps/shared" lrllrlp

step "the same image twice at once, and two images"
launches 3 drive init create module="$image" launch image=1 module="$image" launch launch image=2 \
    module="$images/other.fatbin" launch=other image=0 unload
expect_launches 1 "$profile" other

step "code that never ran has counts of zero"
launches 0 drive init create module="$image"

step "the library starts no context of its own"
undisturbed 0 drive init library="$image" unload active
expect_files

step "a kernel on a non-blocking stream is waited for at each teardown"
launches 1 drive init create module="$image" stream linger=200 launch unload current
launches 1 drive init create library="$image" stream linger=200 launch destroy
launches 1 drive init retain library="$image" stream linger=200 launch reset
launches 1 drive init retain module="$image" stream linger=200 launch release

step "a green context holds the last reference to the primary one, or not"
for route in link dlsym proc2; do
    launches 1 drive route=$route init green library="$image" launch destroy_green active
done
launches 2 drive init retain green module="$image" launch sync destroy_green context=0 launch
launches 2 drive init retain green module="$image" launch release launch destroy_green active

for option in GPUPROF_INTERVAL= GPUPROF_INTERVAL=60; do
    for steps in "route=unseen retain route=link library=$image launch sync route=unseen release" \
        "library=$image retain launch sync route=unseen release" \
        "library=$image retain launch sync route=unseen release route=link retain"; do
        step "with $option, a context that ends unseen is named: $steps"
        # shellcheck disable=SC2086 # These are several steps.
        profiled 0 $option drive init $steps
        expect_message "skipped .*: its context ended without a call that gpuprof saw"
        expect_line default.run '^skipped .*: its context ended'
    done
done

step "--rescue keeps the counts of such a context"
run 0 gpuprof-exec --rescue drive init route=unseen retain route=link library="$image" launch sync \
    route=unseen release
expect_no_line "$err" skipped
expect_launches 1
