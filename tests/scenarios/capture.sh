#!/bin/sh
# Graph capture, the current context and the last error survive the library's work.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend apps
use_device

for mode in 0 1 2; do
    step "a load during a capture of mode $mode"
    for stream in stream stream=blocking; do
        launches 2 drive init create $stream capture=$mode library="$image" launch current \
            end_capture replay replay sync
    done
done

for route in link proc2 per-thread; do
    step "an unload during a capture, here and on another thread, through $route"
    for unload in unload "threads=1 [ unload ] join"; do
        # shellcheck disable=SC2086 # These are several steps.
        launches 1 drive route=$route init create module="$images/other.fatbin" launch=other sync \
            image=1 module="$image" stream capture=0 launch image=0 $unload current end_capture replay
        expect_launches 1 "$profile" other
    done
done

step "exit during a capture"
undisturbed 0 drive init create module="$image" launch sync stream capture=0 launch
expect_message "graph capture"
expect_launches 1

step "the runtime's last error"
launches 1 "$apps/shared" Elepe
expect_equal "$(paste -sd, "$out")" "last error 101,sum 80,last error 0"
