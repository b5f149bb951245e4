#!/bin/sh
# The total of an OpenMP program counts each line once, and with --device only the device's.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

step "a line that never runs"
omp_cc cpu gpuprof-cc $frontend "$openmp/dead_line.c" -o app
run 0 gpuprof-exec -o . ./app
expect_annotated_lines "$openmp/dead_line.c"
run 3 gpuprof report . --fail-under 100
expect_line "$out" ' main, target region at line 5$'
expect_no_line "$out" __omp_offloading

step "every line runs"
omp_cc cpu gpuprof-cc $frontend "$openmp/all_lines_run.c" -o app
run 0 gpuprof-exec -o . ./app
expect_annotated_lines "$openmp/all_lines_run.c"
run 0 gpuprof report . --device --fail-under 100
run 0 gpuprof report . --fail-under 100
expect_silence
