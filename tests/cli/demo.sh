#!/bin/sh
# scripts/demo, without a GPU and with one.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
find_clang 22
export CUDA_HOME="$cuda"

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

step "with one"
use_standin
run 0 "$top/scripts/demo" "$build/bin"
expect_line "$out" 'running on the GPU'
expect_demo cu
