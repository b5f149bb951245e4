#!/bin/sh
# The compiles of excluded libraries are not touched: cuDNN's fail if they are.
# shellcheck source=tests/lib/differential.sh
. "${0%/*}/../lib/differential.sh"
use_gpu
python3 -c 'import torch' 2>/dev/null || skip "PyTorch is not installed: pip install torch"

step "attention and a convolution"
instrumented python3 -B "$differential/attention.py"
expect_line "$out" '^-?[0-9]'

step "a graph under --sass"
lock_counters --shared
undisturbed 0 GPUPROF_SASS=1 python3 -B "$differential/graph.py"
expect_equal "$(uniq "$out")" 134217728.0 "each sum"
