# shellcheck shell=sh
# For count checks: . "${0%/*}/../lib/counts.sh"

# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"

# check_counts BUILD...: each program, built by build_counts, must print what its oracle did and
# count the same. The stand-in runs it again with lanes that drift apart.
check_counts() {
    for built; do
        for seed in 0 1; do
            step "$built, seed $seed"
            profiled 0 STANDIN_SEED=$seed GPUPROF_FILE=default.profraw "$cache/$built/app"
            expect_silence
            expect_same "$out" "$cache/$built/output"
            subject_counts "$profile" >counts
            [ -s counts ] || fail "no function was counted"
            expect_same counts "$cache/$built/counts"
            ! on_gpu || break
        done
    done
}
