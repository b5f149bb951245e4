#!/bin/sh
# The ways for a process to end while its images are still loaded.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend apps
use_device
export STANDIN_TRACE="$scratch/trace"

ends() {
    ends_status=$1
    shift
    for call in module library; do
        rm -f "$profile" "$STANDIN_TRACE"
        undisturbed "$ends_status" drive init create $call="$image" "$@"
        expect_silence
        expect_launches 1
        on_gpu || expect_no_line "$STANDIN_TRACE" ' 4 libgpuprof'
    done
}

step "return, exit, and exit on a worker"
ends 0 launch
ends 7 launch exit=7
ends 8 launch threads=1 [ context=none exit=8 ] join

step "a kernel that still runs is waited for"
ends 0 linger=300 launch
expect_counts "$profile" linger 1
ends 0 stream linger=300 launch
launches 1 "$apps/static.$device" nwl

step "a kernel that never ends is not"
profiled 5 GPUPROF_WAIT=0.3 drive init create module="$image" launch sync linger=100000 exit=5
expect_message "running"
expect_launches 1

# Libraries are read in the order of their loading. Reading one that no context has used loads it,
# which waits for the kernel.
step "a library that was never used cannot be read past such a kernel: the loss is named"
profiled 5 GPUPROF_WAIT=0.3 drive init create library="$image" image=1 library="$images/other.fatbin" \
    image=0 launch sync linger=100000 exit=5
expect_line "$err" "^gpuprof: skipped the CUDA code not yet read: the driver blocks"
expect_launches 1
expect_equal "$(counts "$profile" other)" "" "what was read of the unused library"

step "with --interval it can"
profiled 5 GPUPROF_WAIT=0.3 GPUPROF_INTERVAL=1000 drive init create library="$image" image=1 \
    library="$images/other.fatbin" image=0 launch sync linger=100000 exit=5
expect_message "running"
expect_launches 1
expect_counts "$profile" other 0 0 0
rm "$profile"
run 0 env GPUPROF_WAIT=0.3 GPUPROF_INTERVAL=1000 LD_PRELOAD="$shim:$apps/shared.so" \
    timeout 18 "$apps/shared" lph
expect_message "running"
expect_launches 1

step "quick_exit, and pthread_exit from main"
ends 9 launch quick_exit=9
# The real driver's own threads would keep such a process alive, so a worker ends it.
ends 6 threads=1 [ sleep=100 launch exit=6 ] pthread_exit
on_gpu || ends 0 launch pthread_exit
