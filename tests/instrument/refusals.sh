#!/bin/sh
# What cannot be instrumented reaches the driver unchanged, and one line says why.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need drive plain
use_standin
ptx=$cache/plain/work.ptx

step "each way of loading"
for load in module=work.ptx module_file=work.ptx library=work.zstd.fatbin module=work.lz4.fatbin \
    module_file=work.fatbin library=work.ptx.fatbin; do
    instrumented drive init create "${load%=*}=$cache/plain/${load#*=}" launch sync
    expect_silence
    expect_equal "$(counts "$profile" work | cut -d' ' -f1)" 40 "the entries with $load"
done

step "malformed PTX and fat binaries get the driver's own answer"
head -c "$(($(wc -c <"$ptx") - 20))" "$ptx" >"$scratch/short.ptx"
head -c 200 "$cache/plain/work.zstd.fatbin" >"$scratch/short.fatbin"
{ head -c 120 "$cache/plain/work.ptx.fatbin" && head -c 4000 /dev/zero; } >"$scratch/zeroed.fatbin"
for bad in short.ptx short.fatbin zeroed.fatbin; do
    instrumented drive init create try module="$scratch/$bad" try library="$scratch/$bad"
done
expect_files default.run
expect_line default.run '^skipped '

step "past the nesting limit"
awk '/^\tret;/ { for (i = 0; i < 300; i++) $0 = "{" $0 "}" } 1' "$ptx" >"$scratch/deep.ptx"
instrumented drive init create module_file="$scratch/deep.ptx" launch sync
expect_message "deep.ptx: .*deeper than the limit of 256; it ran without counters"

step "the driver rejects the result"
profiled 0 GPUPROF_INSTRUMENT=1 STANDIN_FAIL_CALLS=cuFuncGetAttribute STANDIN_FAIL_AT=-1 \
    drive init create module_file="$ptx" launch sync
expect_message "work.ptx: cannot compile it.*; it ran without counters"
[ ! -e "$profile" ] || fail "a profile was written"
