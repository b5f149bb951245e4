#!/bin/sh
# Each statement of the count tests' programs has the same count from nvcc as from clang.
# shellcheck source=tests/lib/nvcc.sh
. "${0%/*}/../lib/nvcc.sh"

# Their recursion is shallow, and its counts are to be compared too.
build_nvcccounts() {
    require_cuda
    GPUPROF_STACK_MAY_GROW=1 nvcc_cc -O3 --coverage "$programs/counts/$1.cu" -o app
    strip app
}

# statements FOLDER PROGRAM: the counts of the lines on which a simple statement or an `if` starts.
# Clang goes on counting a thread that has ended by `exit`, so two lines after one are left out.
statements() {
    run 0 gpuprof report "$1" --device -f lcov
    source_counts "$out" "$2.cu" | awk 'NR == FNR {
            if (/^ +(if \(|[^ \/}].*;$)/ && !/^ +(for|do|else|case|default|asm|extern|static|constexpr)\>/ && previous ~ /([;{})]|else|:)$/) whole[FNR]
            if (/fallthrough|relay\(self|\+= 100;/) delete whole[FNR]
            previous = $0
            next
        }
        $1 in whole { print $1, $2 }' "$programs/counts/$2.cu" -
}

set -- flow crowded
[ "${GPUPROF_TEST_PACK:-}${GPUPROF_TEST_DEVICE:-}" = "" ] || set -- "$@" long thrust
for program; do
    need "nvcccounts-$program" "counts-$program-22-frontend-O2"
done
use_device
run_seconds=360 # The long kernel takes a minute when it has the GPU to itself.

for program; do
    step "$program"
    run 0 gpuprof-exec --strict -o nvcc "$cache/nvcccounts-$program/app"
    expect_same "$out" "$cache/counts-$program-22-frontend-O2/output"
    run 0 gpuprof-exec --strict -o clang "$cache/counts-$program-22-frontend-O2/app"
    statements nvcc "$program" >nvcc.counts
    statements clang "$program" | awk 'NR == FNR { ours[$1]; next } $1 in ours || $2' nvcc.counts - >clang.counts
    [ -s clang.counts ] || fail "no statement was counted"
    expect_same nvcc.counts clang.counts
done
