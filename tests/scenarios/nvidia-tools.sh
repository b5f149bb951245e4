#!/bin/sh
# Nsight Compute and compute-sanitizer around a profiled program.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need apps
use_gpu
PATH=$PATH:$cuda/bin
require ncu compute-sanitizer

step "compute-sanitizer finds nothing to blame on the counters or the library"
run 0 gpuprof-exec -o . compute-sanitizer --error-exitcode 9 "$apps/static.gpu" llp
expect_line "$out" "^sum 160"
expect_line "$out" "ERROR SUMMARY: 0 errors"
expect_launches 2

step "Nsight Compute replays each kernel, and it still counts once"
lock_counters --exclusive
run 0 gpuprof-exec -o . ncu --clock-control none --section SpeedOfLight \
    "$apps/static.gpu" llp
expect_line "$out" "^sum 160"
expect_line "$out" "Elapsed Cycles"
expect_launches 2
