#!/bin/sh
# --instrument compiles a module with the JIT options of its load.
# shellcheck source=tests/lib/differential.sh
. "${0%/*}/../lib/differential.sh"
need drive wide
use_device
on_gpu || export STANDIN_PTXAS="$cuda/bin/ptxas"

step "without options, the kernel is too wide for them"
run 0 drive init create module_ex="$cache/wide/wide.ptx" registers=wide
[ "$(cat "$out")" -gt 96 ] || fail "the kernel has only $(cat "$out") registers"

for case in max_registers=40:40 block_threads=1024:64; do
    step "${case%:*}"
    profiled 0 GPUPROF_INSTRUMENT=1 drive init create "${case%:*}" module_ex="$cache/wide/wide.ptx" registers=wide
    expect_silence
    [ "$(cat "$out")" -le "${case#*:}" ] || fail "the kernel has $(cat "$out") registers"
    expect_equal "$(line_count wide.cu 8)" 0 "the count of a line"
done
