#!/bin/sh
# Kernels that cuda.core and CuPy compile from strings, under --coverage.
# shellcheck source=tests/lib/python.sh
. "${0%/*}/../lib/python.sh"
need wheel
use_gpu
new_environment cupy cuda.core
install_wheel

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
