#!/bin/sh
# --sass gives programs without PTX the known count of each line, and Nsight Compute's instructions.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need nvcc relocatable
use_gpu
lock_counters --shared
PATH=$PATH:$cuda/bin

for program in cubin-only debug relocatable; do
    step "$program"
    undisturbed 0 GPUPROF_SASS=1 "$built/$program"
    expect_silence
    expect_runs "$sources/lines.cu"
done

for program in forced forced-relocatable; do
    step "$program"
    undisturbed 0 GPUPROF_SASS=1 "$built/$program"
    expect_silence
    expect_runs "$sources/debug.cu"
done

step "units"
undisturbed 0 GPUPROF_SASS=1 "$cache/relocatable/whole"
expect_silence
expect_runs "$sources/units.cu"

step "a kernel that another launches is not shown as never run"
undisturbed 0 GPUPROF_SASS=1 "$cache/relocatable/nested"
expect_message "skipped the image of _Z5childv: CUPTI cannot count a kernel that another launches"
[ ! -e "$profile" ] || expect_equal "$(marked_count "$sources/units.cu" 'nested 15')" absent "the child's line"

step "instructions of threads and of warps"
require ncu
undisturbed 0 GPUPROF_SASS=1 "$built/cubin-only"
lock_counters --exclusive
run 0 ncu --clock-control none --kernel-name first --csv --print-units base \
    --metrics smsp__sass_thread_inst_executed.sum,smsp__sass_inst_executed.sum "$built/cubin-only"
theirs=$(grep '"smsp__' "$out" | sed 's/.*,"\([0-9,]*\)"$/\1/' | tr -d , | sort -rn | paste -sd' ')
expect_equal "$(counts "$profile" gpuprof.kernel:_Z5firstPii | cut -d' ' -f3,4)" "$theirs"
