#!/bin/sh
# Numba, Triton under PyTorch, torch.compile, cuda.core and CuPy under --coverage, cold and warm.
# shellcheck source=tests/lib/python.sh
. "${0%/*}/../lib/python.sh"
need wheel
use_gpu
new_environment numba torch triton cupy cuda.core coverage
run 0 pip install "$cache"/wheel/gpuprof-*.whl

# counted OPTION... COMMAND...
counted() {
    run 0 gpuprof-exec --coverage -o prof "$@"
    expect_no_line "$err" '^gpuprof:'
}

step "Numba"
cp "$project/numba_kernels.py" .
for _ in cold warm; do
    counted coverage run --branch --include=numba_kernels.py numba_kernels.py
    expect_line "$out" '^41219$'
    expect_stated_counts numba_kernels.py
    run 0 gpuprof-coverage prof
    expect_missed numba_kernels.py
done

step "Triton's autotuner and pipelined loops, and torch.compile"
cp "$project/torch_kernels.py" .
for _ in cold warm; do
    counted --skip-autotuning python torch_kernels.py
    expect_line "$out" '^2048.0 512.0 0.2822$'
    expect_stated_counts torch_kernels.py --per-program
    expect_line "$out" '^FNDA:[1-9][0-9]*,triton_poi_fused'
done

for kind in ptx ltoir; do
    step "cuda.core, linking $kind"
    counted python "$project/core_kernels.py" $kind
    expect_stated_counts prof/*.add_doubles.*.cu
    expect_stated_counts prof/*.twice.*.cu
done

step "CuPy"
for _ in cold warm; do
    counted python "$sources/raw_kernel.py"
    expect_stated_counts prof/*.halve_evens.*.cu
done
