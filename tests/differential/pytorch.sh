#!/bin/sh
# The compiles of excluded libraries are not touched: cuDNN's fail if they are.
# shellcheck source=tests/lib/differential.sh
. "${0%/*}/../lib/differential.sh"
use_gpu
python3 -c 'import torch' 2>/dev/null || skip "PyTorch is not installed: pip install torch"

step "attention and a convolution"
instrumented python3 -B "$differential/attention.py"
expect_line "$out" '^-?[0-9]'

step "under --sass, a graph gives the counts of the same launches without one"
lock_counters --shared
for way in plain graph; do
    undisturbed 0 GPUPROF_SASS=1 python3 -B "$differential/graph.py" $way
    expect_silence
    expect_equal "$(uniq "$out")" 134217728.0 "each sum"
    # A capture also fills the state of the random numbers. A kernel that waits has no fixed instructions.
    profdump "$profile" | awk '/^gpuprof.kernel:/ && !/Fill/ { print $1, $4 }' | sort >$way.threads
done
expect_line graph.threads 'nvjet|gemm'
expect_same plain.threads graph.threads
