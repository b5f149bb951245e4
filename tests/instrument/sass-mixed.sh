#!/bin/sh
# Under --sass, graphs and launches in any order give the program's results, and counts that are right or marked.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"

build_mixed() {
    [ "${architectures#sm_}" -ge 90 ] || skip "clusters need GPUPROF_TEST_ARCH=sm_90 or later"
    with_nvcc -arch="$architectures" "$sources/mixed.cu" -o whole
    with_nvcc -arch="$architectures" -rdc=true "$sources/mixed.cu" -o relocatable
}

need mixed
use_gpu
lock_counters --shared

# expect_threads KERNELS: those that match the pattern have the threads that the program printed.
expect_threads() {
    grep "^$1 " "$out" >printed || fail "no kernel matches $1"
    while read -r kernel threads; do
        counted=$(counts "$profile" "gpuprof.kernel:$kernel" | cut -d' ' -f2)
        if [ "$(counts "$profile" "gpuprof.uncounted:gpuprof.kernel:$kernel")" -gt 0 ]; then
            expect_line "$err" "skipped some launches: .*(captured|allocates|node by node)"
            [ "$counted" -le "$threads" ] || fail "$kernel has $counted threads of $threads"
        else
            expect_equal "$counted" "$threads" "the threads of $kernel"
        fi
    done <printed
}

for seed in ${GPUPROF_TEST_SEEDS:-1}; do
    for program in whole relocatable; do
        step "$program $seed"
        undisturbed 0 GPUPROF_SASS=1 "$cache/mixed/$program" "$seed"
        expect_silence
        expect_threads 'kernel.'
        undisturbed 0 GPUPROF_SASS=1 GPUPROF_KERNELS=kernel2 GPUPROF_INTERVAL=0.05 "$cache/mixed/$program" "$seed"
        expect_silence
        expect_threads kernel2
        undisturbed 0 GPUPROF_SASS=1 "$cache/mixed/$program" "$seed" uncountable
        expect_threads 'kernel.'
    done
done
