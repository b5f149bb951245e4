#!/bin/sh
# CuPy and Triton kernels get line counts, and no instrumented code stays in their caches.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
use_gpu
python3 -c 'import cupy, torch, triton' 2>/dev/null || skip "install CuPy, PyTorch and Triton for python3"
export CUPY_CACHE_DIR="$scratch/caches/cupy" TRITON_CACHE_DIR="$scratch/caches/triton"

# The first run compiles, and the second finds in the cache what a plain run left.
for round in cold warm; do
    step "CuPy, $round"
    run 0 gpuprof-exec --instrument -o . python3 "$sources/raw_kernel.py"
    expect_line "$out" '^3725$'
    expect_silence
    expect_runs "$PWD/$(grep -l halve_evens nvptx64-nvidia-cuda.*.cu)"
    [ $round = warm ] || run 0 python3 "$sources/raw_kernel.py"

    step "Triton, $round"
    run 0 gpuprof-exec --instrument -o . python3 "$sources/triton_kernel.py"
    expect_line "$out" '^1408.0 True$'
    expect_silence
    expect_runs "$sources/triton_kernel.py"
done
! grep -rl __gpuprof "$scratch/caches" || fail "a cache has instrumented code"
