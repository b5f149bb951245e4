#!/bin/sh
# Each driver call and each allocation of the library's fails in turn.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive hosts images-22-frontend
use_standin

# Three lives, of 1, 2 and 4 launches, so that the total tells which were saved.
set -- drive init create module="$image" launch sync unload library="$image" launch launch sum destroy \
    retain launch launch launch launch sum current
STANDIN_TRACE=$scratch/own run 0 "$@"
mv "$out" "$scratch/wanted"
profiled 0 STANDIN_TRACE="$scratch/all" "$@"
expect_launches 7

# Sets $saved to the number of launches in the profile.
check_outcome() {
    expect_same "$out" "$scratch/wanted"
    saved=0
    if [ -e "$profile" ]; then
        saved=$(($(counts "$profile" work | cut -d' ' -f1) / 40))
        [ $((saved > 0 && saved <= 7)) = 1 ] || fail "$1: a profile of $saved launches"
        expect_launches $saved
    fi
    echo "$1: $saved launches saved. $(cat "$err")"
    if [ $saved != 7 ] || [ -s "$err" ]; then
        expect_message .
    fi
    [ $saved = 7 ] || expect_line default.run '^(skipped|warning|unread|unsaved) '
    rm -f "$profile" "$mapping" default.run
    expect_files
}

step "driver calls"
# Those that the program makes too cannot be told from the ones that a hook only passes on.
calls=$(awk 'NR == FNR { own[$1]; next } !($1 in own) { print $1 }' "$scratch/own" "$scratch/all")
total=$(echo "$calls" | wc -l)
[ "$total" -gt 10 ] || fail "the library made only $total calls"
for n in $(seq "$total"); do
    profiled 0 STANDIN_FAIL_AT="$n" STANDIN_FAIL_CALLS="$(echo "$calls" | sort -u | paste -sd' ')" "$@"
    check_outcome "$(echo "$calls" | sed -n "${n}p")"
    # A failure may cost one life, or both lives of the library that it keeps from being known.
    case $saved in 1 | 3 | 5 | 6 | 7) ;; *) fail "one failure cost more than one image" ;; esac
done

step "allocations"
n=0
while n=$((n + 1)) && rm -f "$scratch/failed"; do
    run 0 env LD_PRELOAD="$cache/hosts/failing-malloc.so:$shim" FAIL_ALLOCATION=$n \
        FAIL_MARK="$scratch/failed" "$@"
    [ -e "$scratch/failed" ] || break
    check_outcome "allocation $n"
done
[ $n -gt 20 ] || fail "the library made only $n allocations"
