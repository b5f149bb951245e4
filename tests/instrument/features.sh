#!/bin/sh
# Variables of each kind, printf, graphs, clusters, a cooperative launch and threads that leave early.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
build_features() {
    with_nvcc -arch=sm_90 -lineinfo "$sources/features.cu" -o features
}
need features
use_gpu

for loading in LAZY EAGER; do
    step "$loading"
    instrumented CUDA_MODULE_LOADING=$loading "$cache/features/features"
    expect_silence
    expect_line "$out" '^thread 3 of 8$'
    expect_line "$out" '^3360 6 2 1 '
    expect_runs "$sources/features.cu"
done

step "a second run finds the same code in the driver's cache"
instrumented CUDA_CACHE_PATH="$scratch/cache" "$cache/features/features"
find "$scratch/cache" -type f | sort >first
[ "$(wc -l <first)" -gt 1 ] || fail "nothing was cached"
instrumented CUDA_CACHE_PATH="$scratch/cache" GPUPROF_DIR=elsewhere "$cache/features/features"
find "$scratch/cache" -type f | sort >second
expect_same second first
