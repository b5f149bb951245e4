#!/bin/sh
# Each program ends and prints in every mode as it does plain, and keeps its blocks and its stack.
# shellcheck source=tests/lib/differential.sh
. "${0%/*}/../lib/differential.sh"
for subject in $subjects $linked_subjects; do
    need "differential-$subject"
done
use_gpu
lock_counters --shared
run_seconds=60

# A line such as "at least 2 resident blocks" may have a larger number than the plain run's.
expect_as_plain() {
    awk 'NR == FNR { wanted[FNR] = $3; next }
        /^at least / && $3 > wanted[FNR] { $3 = wanted[FNR] } 1' plain.out "$out" >compared
    expect_same compared plain.out
}

expect_counted() {
    profdump "$1/$profile" | awk '!/^#/ { for (i = 3; i <= NF; i++) sum += $i } END { exit !sum }' ||
        fail "$1 has no counts"
}

for subject in $subjects $linked_subjects; do
    built=$cache/differential-$subject
    step "$subject, from clang"
    run 0 "$built/plain"
    mv "$out" plain.out
    for mode in $clang_modes; do
        echo "$mode"
        if [ "$mode" = use ]; then
            run 0 "$built/use"
        else
            run 0 gpuprof-exec -o "$mode" "$built/$mode"
            expect_counted "$mode"
        fi
        [ "$subject" = leaf ] || expect_silence # Its functions lose their counters.
        expect_as_plain
    done

    [ -e "$built/nvcc" ] || continue
    step "$subject, from nvcc"
    run 0 "$built/nvcc"
    mv "$out" plain.out
    run 0 env GCOV_PREFIX="$PWD/gcov" gpuprof-exec -o covered "$built/nvcc-coverage"
    expect_as_plain
    expect_counted covered
    run 0 gpuprof-exec --sass -o machine "$built/nvcc"
    expect_silence
    expect_as_plain
    expect_counted machine
    [ -e "$built/plain.ptx" ] || continue
    run 0 gpuprof-exec --instrument -o load "$built/nvcc"
    expect_messages_of "$subject"
    expect_as_plain
    expect_counted load
    [ "$subject" != uncached ] || expect_line "$out" 'read 42$'
done
