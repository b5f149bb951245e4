#!/bin/sh
# Numba kernels under --coverage, with a cold cache and a warm one.
# shellcheck source=tests/lib/python.sh
. "${0%/*}/../lib/python.sh"
need wheel
use_gpu
new_environment numba coverage
install_wheel

step "Numba"
cp "$project/numba_kernels.py" .
for _ in cold warm; do
    counted coverage run --branch --include=numba_kernels.py numba_kernels.py
    expect_line "$out" '^41219$'
    expect_stated_counts numba_kernels.py
    run 0 gpuprof-coverage prof
    expect_missed numba_kernels.py
done

step "--instrument alone counts the PTX, and names the kernel without Numba's tags"
run 0 gpuprof-exec --instrument -o plain python "$project/numba_kernels.py"
run 0 gpuprof report plain
expect_line "$out" ' __main__::cached\('
