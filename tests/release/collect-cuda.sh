#!/bin/sh
# This build collects from each release's CUDA programs what that release did.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
# shellcheck source=tests/lib/release.sh
. "$top/tests/lib/release.sh"
need drive
use_device
[ "${GPUPROF_TEST_PACK:-}" = run ] || require llvm-profdata-22 llvm-cov-22
require cc

# expect_marks LAUNCHES: by release.cu's own account, whatever was recorded.
expect_marks() {
    expect_counts "prof/$profile" mark $((80 * $1))
}

for release in $(releases); do
    fixtures=$top/tests/release/$release
    for program in "$fixtures"/programs/cuda-*.ptx; do
        name=$(basename "$program" .ptx)
        set -- drive init create module="$program" launch

        step "$release, $name"
        run 0 gpuprof-exec --strict -o prof "$@"
        expect_silence
        expect_marks 1
        expect_collected "$name"

        step "$release, $name: --rescue moves its counters, and saves them from a kill"
        run 137 gpuprof-exec --rescue --interval 0.01 -o prof "$@" sync sleep=50 raise=9
        expect_collected "$name"

        step "$release, $name: a process adds to the release's own profile"
        cp -R "$fixtures/profiles/$name" prof
        chmod -R u+w prof
        run 0 env GPUPROF_RUN=1 gpuprof-exec -o prof "$@" launch
        expect_silence
        expect_marks 3
    done

    step "$release: a program of the runtime API, with a fat binary"
    # shellcheck disable=SC2086 # The flags are several words.
    cc ${GPUPROF_TEST_CFLAGS:-} "$fixtures/programs/cuda-program.o" $cudart -o app
    run 0 gpuprof-exec --strict -o prof ./app
    expect_silence
    expect_marks 1
    expect_collected cuda-program

    # The records are made at load time, so only what they say of the source must stay the same.
    step "$release: --divergence"
    run 0 gpuprof-exec --strict --divergence -o prof drive init create \
        module="$fixtures/programs/instrument.ptx" launch
    expect_silence
    on_gpu || expect_collected instrument '^(SF|FNDA|DA|BRDA|divergence)'
done
