#!/bin/sh
# Clang's profile flags, bare or for one side, reach the code that they are meant for.
# shellcheck disable=SC2086 # Variables that hold flags are meant to be split.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
use_standin
export LLVM_PROFILE_FILE=default.profraw

# tiny FLAG...: builds and runs the program.
tiny() {
    step "clang $version: $*"
    cuda_cc "$version" -O2 -nocudainc "$@" "$programs/tiny.cu" $cudart -o "$scratch/tiny" \
        2>"$err" || fail "$(cat "$err")"
    expect_silence
    undisturbed 0 "$scratch/tiny"
}

for version in 22 23; do
    has_clang $version || continue
    raw=$((version - 12))
    tiny -fprofile-instr-generate
    expect_files default.profraw "$profile"
    expect_kind "$profile" $raw frontend
    expect_launches 1

    tiny $coverage -fcoverage-mcdc
    expect_files default.profraw "$profile" "$mapping"
    expect_launches 1

    tiny -Xarch_device -fprofile-instr-generate -Xarch_device -fcoverage-mapping
    expect_files "$profile" "$mapping"
    expect_launches 1

    tiny -fprofile-generate
    expect_files default.profraw "$profile"
    expect_kind "$profile" $raw ir

    tiny -Xarch_device -fprofile-generate
    expect_files "$profile"
    expect_kind "$profile" $raw ir

    tiny -Xarch_host -fprofile-generate
    expect_message "no counters"
    expect_files default.profraw

    tiny -fprofile-generate -fno-profile-generate
    expect_message "no counters"
    [ ! -e "$profile" ] || fail "the device was instrumented"
done

unset LLVM_PROFILE_FILE
version=22
tiny -Xarch_device -fprofile-instr-generate=out/mine.profraw
expect_launches 1 out/nvptx64-nvidia-cuda.mine.profraw

tiny -Xarch_device -fprofile-generate=out
expect_kind out/nvptx64-nvidia-cuda.default_*.profraw 10 ir
