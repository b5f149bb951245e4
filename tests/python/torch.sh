#!/bin/sh
# Triton under PyTorch, and torch.compile, with a cold cache and a warm one.
# shellcheck source=tests/lib/python.sh
. "${0%/*}/../lib/python.sh"
need wheel
use_gpu
new_environment torch triton
install_wheel

step "Triton's autotuner and pipelined loops, and torch.compile"
cp "$project/torch_kernels.py" .
for _ in cold warm; do
    counted --skip-autotuning python torch_kernels.py
    expect_line "$out" '^2048.0 512.0 0.2822$'
    expect_stated_counts torch_kernels.py --per-program
    expect_line "$out" '^FNDA:[1-9][0-9]*,triton_poi_fused'
done
