#!/bin/sh
# Stock LLVM tools, and gpuprof report, show the lines and branches of an --instrument run.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need nvcc
require llvm-profdata-22 llvm-cov-22
use_standin

step "llvm-cov"
run 0 gpuprof-exec --divergence -o prof "$built/lines"
llvm-profdata-22 merge "prof/$profile" -o lines.profdata
run 0 llvm-cov-22 show --show-branches=count "prof/$mapping" -instr-profile lines.profdata
expect_silence
grep -c '/ runs [0-9]' "$sources/lines.cu" >stated
awk -F'|' '{ sub(/^ */, "", $2) } $0 ~ "/ runs " $2 "(,|$)"' "$out" | wc -l >shown
expect_same shown stated
expect_line "$out" 'Branch \([0-9:]+\): \[True: (34, False: 66|66, False: 34)\]'

step "gpuprof report"
run 0 gpuprof report ../1/prof --format lcov -o lines.info
expect_line lines.info "^DA:$(grep -n 'runs 479' "$sources/lines.cu" | cut -d: -f1),479"
# Every third of 100 threads calls note(), in 4 warps: 128 lanes for 34 threads.
run 0 gpuprof report ../1/prof --divergence --format json
tr -d ' \n' <"$out" | tr '{' '\n' >sites
expect_line sites "\"line\":$(grep -n 'out + 2' "$sources/lines.cu" | cut -d: -f1),.*\"lanes_wasted\":94[,}]"
