#!/bin/sh
# What holds up one teardown, a capture or a blocked read, holds up no other.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend
use_standin
export STANDIN_TRACE=trace

expect_unloads() {
    expect_equal "$(grep -cE '^cu(Module|Library)Unload 0 ' trace)" "$1" "the unloads that reached the driver"
}

later="repeat=2 [ module=$image launch unload ]"
# shellcheck disable=SC2086 # $later is several steps.
{
    step "a context that is destroyed during a capture"
    profiled 0 drive init create stream capture=2 destroy create stream $later
    expect_silence
    expect_unloads 2
    expect_launches 2

    step "a primary context that is reset during one"
    profiled 0 drive init retain stream capture=2 reset retain stream $later
    expect_silence
    expect_unloads 2

    step "a stream that is destroyed during one"
    profiled 0 drive init create stream capture=2 destroy_stream $later
    expect_silence
    expect_unloads 2

    step "a capture in another context, or on another device"
    profiled 0 STANDIN_DEVICES=2 drive init create=0 stream capture=2 retain=0 stream capture=2 retain=1 \
        stream $later
    expect_silence
    expect_unloads 2
    expect_launches 2

    step "a dump whose read was blocked, once the kernel has ended"
    profiled 0 GPUPROF_WAIT=0.1 drive init create library="$images/other.fatbin" image=1 module="$image" \
        linger=8000 dump sync sleep=500 image=2 $later
    expect_line "$err" "not yet read"
    expect_unloads 2
    expect_launches 2
}

step "a capture for a graphics API is spared like any other"
launches 1 drive init create module="$image" launch sync stream capture_cig unload end_capture_cig
