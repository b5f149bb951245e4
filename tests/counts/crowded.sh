#!/bin/sh
# A launch of 1,024 threads that fitted without counters still fits.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"

build_registers() {
    find_clang 22
    for mode in none frontend ir; do
        # shellcheck disable=SC2046 # The flags are several words.
        cuda_cc 22 -O2 $(mode_flags $mode) --cuda-device-only -c -Xcuda-ptxas -v \
            "$programs/counts/crowded.cu" -o $mode.cubin 2>$mode.log
        sed -n 's/.*Used \([0-9]*\) registers.*/\1/p' $mode.log | tail -n 1 >$mode
    done
}

need registers counts-crowded-22-frontend-O2 counts-crowded-22-ir-O2
use_device

# The stand-in has no registers to run out of, so ask ptxas too.
[ "$(cat "$cache/registers/none")" -ge 56 ] || fail "the kernel is no longer close to the limit"
for mode in none frontend ir; do
    [ "$(cat "$cache/registers/$mode")" -le 64 ] || fail "$mode: $(cat "$cache/registers/$mode.log")"
done
check_counts counts-crowded-22-frontend-O2 counts-crowded-22-ir-O2
