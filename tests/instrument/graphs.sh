#!/bin/sh
# Graphs of every kind run as they do alone. --instrument counts them all; --sass marks what it cannot.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
source=$sources/graphs.cu

build_graphs() {
    [ "${architectures#sm_}" -ge 90 ] || skip "clusters need GPUPROF_TEST_ARCH=sm_90 or later"
    set -- -arch="$architectures" -lineinfo
    with_nvcc "$@" "$source" -o plain
    with_nvcc "$@" -rdc=true "$source" -o relocatable
    with_nvcc "$@" -DCONTROL "$source" -o control
    with_nvcc "$@" -DCONTROL -rdc=true "$source" -o relocatable-control
    with_nvcc "$@" "$sources/nodes.cu" -o nodes
    with_nvcc "$@" --default-stream per-thread "$sources/nodes.cu" -o nodes-per-thread
    with_nvcc "$@" "$sources/captures.cu" -L"$cuda/lib64/stubs" -lcuda -o captures
}

need graphs
use_gpu
lock_counters --shared
graphs=$cache/graphs

# expect_lines COMMENT=COUNT...: the lines that end with those comments.
expect_lines() {
    for expected; do
        expect_equal "$(marked_count "$source" "${expected%=*}")" "${expected#*=}" "the line of ${expected%=*}"
    done
}

# counted PROGRAM WAY COMMENT=COUNT...: in both modes.
counted() {
    program=$graphs/$1 way=$2
    shift 2
    step "${program##*/} $way"
    for mode in GPUPROF_INSTRUMENT GPUPROF_SASS; do
        undisturbed 0 $mode=1 "$program" "$way"
        expect_silence
        expect_lines "$@"
        expect_uncounted
        rm "$profile"
    done
}

# instrument_counts PROGRAM WAY COMMENT=COUNT...: and then runs it under --sass.
instrument_counts() {
    program=$graphs/$1 way=$2
    shift 2
    step "${program##*/} $way"
    instrumented "$program" "$way"
    expect_silence
    expect_lines "$@"
    rm "$profile"
    undisturbed 0 GPUPROF_SASS=1 "$program" "$way"
}

for way in plain parameters upload upload-flag disabled; do
    counted plain $way work=96 other=0
done
counted plain new-kernel work=32 other=64
counted plain cooperative cooperative=96
counted plain cluster cluster=128
counted plain new-child cluster=96
counted plain update cluster=96
counted relocatable two work=96 other=96 shared=192
counted relocatable new-kernel work=32 other=64 shared=96
counted plain cluster-sizes cluster=192

# After an update, the driver does not tell which node of two branches a change is to.
instrument_counts plain two-changed work=32 other=160
expect_message "--sass cannot count a graph that it cannot run node by node"
expect_lines work=32 other=32
expect_uncounted _Z4workv _Z5otherv

for way in conditional device; do
    instrument_counts plain $way heavy=128 other=32
    expect_message "skipped some launches: --sass cannot count a graph that .*$way"
    expect_lines heavy=32 other=32 unused=0
    expect_uncounted _Z5heavyv

    for program in control relocatable-control; do
        instrument_counts $program "$way" heavy=128 other=32
        expect_line "$err" "skipped an image that calls cudaGraph"
        undisturbed 0 GPUPROF_SASS=1 CUDA_FORCE_PTX_JIT=1 "$program" "$way"
        expect_line "$err" "skipped an image that calls cudaGraph"
    done
done

source=$sources/nodes.cu
counted nodes "" add=192
counted nodes-per-thread "" add=192

source=$sources/captures.cu
counted captures thread captured=96 beside=32
counted captures context captured=96 beside=32
instrument_counts captures joined captured=96 beside=96
expect_message "a graph that spans several contexts"
expect_uncounted _Z6besidePi _Z8capturedPi
