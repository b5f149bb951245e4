#!/bin/sh
# Graphs of every kind run as they do alone. --instrument counts them all; --sass names those it cannot.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
source=$sources/graphs.cu

build_graphs() {
    [ "${architectures#sm_}" -ge 90 ] || skip "clusters need GPUPROF_TEST_ARCH=sm_90 or later"
    with_nvcc -arch="$architectures" -lineinfo "$source" -o plain
    with_nvcc -arch="$architectures" -lineinfo -DCONTROL "$source" -o control
    with_nvcc -arch="$architectures" -lineinfo -DCONTROL -rdc=true "$source" -o relocatable
}

need graphs
use_gpu
lock_counters --shared
graphs=$cache/graphs

# expect_counted [COMMENT]: of the kernel's line.
expect_counted() {
    expect_silence
    expect_equal "$(marked_count "$source" "${1:-runs 96}")" 96 "the kernel's line"
    rm "$profile"
}

step "ordinary graphs"
for way in plain parameters; do
    undisturbed 0 GPUPROF_SASS=1 "$graphs/plain" $way
    expect_counted
done

for way in upload upload-flag device conditional; do
    step "on the device before its launch: $way"
    instrumented "$graphs/plain" $way
    expect_counted
    undisturbed 0 GPUPROF_SASS=1 "$graphs/plain" $way
    expect_message "skipped some kernels of graphs: CUPTI misses"
done

step "a cooperative kernel"
for mode in GPUPROF_INSTRUMENT GPUPROF_SASS; do
    undisturbed 0 $mode=1 "$graphs/plain" cooperative
    expect_counted cooperative
done

step "a kernel with clusters, in a child graph"
instrumented "$graphs/plain" cluster
expect_counted cluster
undisturbed 0 GPUPROF_SASS=1 "$graphs/plain" cluster
expect_message "nothing is counted once a graph has a kernel with clusters"

for program in control relocatable; do
    step "a kernel that sets a condition: $program"
    instrumented "$graphs/$program" conditional
    expect_silence
    expect_runs "$source"
    for from_ptx in 0 1; do
        undisturbed 0 GPUPROF_SASS=1 CUDA_FORCE_PTX_JIT=$from_ptx "$graphs/$program" conditional
        expect_line "$err" "skipped an image that calls cudaGraphSetConditional"
    done
done
