#!/bin/sh
# scripts/demo, without a GPU and with one.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require_launcher
require clang-linker-wrapper-22

# The numbers up to 10,000 take 849,666 steps in all.
expect_demo() {
    expect_line "$out" '^6171 takes 261 steps$'
    expect_line "$out" '^ *849,666 +10,000 +(device|both) +count_steps\(unsigned long\)$'
    expect_line "$out" "^ *859,666 +collatz\.$1:[0-9]+ +while \(n != 1\)"
    expect_no_line "$err" gpuprof
    expect_line gpuprof-demo/html/index.html "collatz\.$1"
}

step "without a GPU"
run 0 env CUDA_VISIBLE_DEVICES= "$top/scripts/demo" "$build/bin"
expect_line "$out" "running on OpenMP's CPU device"
expect_demo cpp

step "a folder that lacks gpuprof"
run 1 "$top/scripts/demo" .
expect_line "$err" "is not the folder of gpuprof's programs"

# All that the script itself runs.
mkdir "$scratch/bin"
for tool in dirname nproc sed; do
    ln -s "$(command -v $tool)" "$scratch/bin"
done

step "without a GPU, and without LLVM"
run 1 env PATH="$scratch/bin" CUDA_VISIBLE_DEVICES= "$top/scripts/demo" "$build/bin"
expect_line "$err" 'demo: not installed: .*clang-linker-wrapper-22 \(Debian: clang-tools-22\)'

can_test "the GPU's branch" require_cuda || exit 0
export CUDA_HOME="$cuda"
use_standin

step "with a GPU, and with nvcc in place of LLVM"
for tool in as cp dirname env g++ gcc gcov ld mkdir mktemp readlink rm sh date cat find; do
    ln -sf "$(command -v $tool)" "$scratch/bin"
done
run 0 env PATH="$scratch/bin" "$top/scripts/demo" "$build/bin"
expect_line "$out" 'running on the GPU, with nvcc'
expect_line "$out" '^6171 takes 261 steps$'
expect_line "$out" ' 859,666 +collatz\.cu:7 '
expect_line "$out" ' host +main$'
expect_no_line "$err" gpuprof

step "with a GPU"
run 0 "$top/scripts/demo" "$build/bin"
expect_line "$out" 'running on the GPU'
expect_demo cu
