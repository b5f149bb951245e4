#!/bin/sh
# Each stated count is also what Nsight Compute finds for the line's instructions.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need nvcc
use_gpu
PATH=$PATH:$cuda/bin
require ncu python3

step "thread-level instruction counts"
instrumented "$built/debug"
lock_counters --exclusive
run 0 ncu --clock-control none --section SourceCounters -o report "$built/debug"
run 0 ncu --import report.ncu-rep --page source --print-source cuda,sass --csv
cp "$out" table.csv
python3 "$sources/ncu_lines.py" lines.cu <table.csv >theirs
grep -n '/ runs [1-9]' "$sources/lines.cu" | cut -d: -f1 | while read -r line; do
    expect_line theirs "^$line $(line_count lines.cu "$line")\$"
done
