#!/bin/sh
# This build collects from each release's HIP and OpenMP programs what that release did.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"
# shellcheck source=tests/lib/release.sh
. "$top/tests/lib/release.sh"
require llvm-profdata-22 llvm-cov-22
need hiphost

for release in $(releases); do
    fixtures=$top/tests/release/$release
    for rocm in 5 6; do
        has_rocm $rocm || continue
        use_rocm $rocm
        for program in "$fixtures"/programs/hip-*.co; do
            name=$(basename "$program" .co)
            step "$release, $name, on ROCm $rocm"
            on_amd 0 gpuprof-exec --strict -o prof "$cache/hiphost/direct" "$program" 1 1
            expect_silence
            expect_work "prof/$amd_profile" 1
            expect_collected "$name"
        done
    done

    step "$release: OpenMP's CPU device"
    run 0 env LD_LIBRARY_PATH="$llvm/lib" gpuprof-exec --strict -o prof "$fixtures/programs/openmp-cpu"
    expect_silence
    expect_regions "prof/$cpu_profile" 1
    expect_collected openmp-cpu
done
