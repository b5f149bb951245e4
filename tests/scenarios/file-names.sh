#!/bin/sh
# LLVM_PROFILE_FILE and GPUPROF_FILE: the triple goes before the base name.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend
use_standin
triple=nvptx64-nvidia-cuda

once() {
    profiled 0 env "$@" drive init create module="$image" launch
}

# named PATTERN PATH-WITHOUT-SUFFIX [NAME=VALUE]...
named() {
    step "$1"
    pattern=$(echo "$1" | sed "s|^PWD|$PWD|") path=$2
    shift 2
    once LLVM_PROFILE_FILE="$pattern" "$@"
    expect_silence
    expect_files "$path.profraw" "$path.mapping.o"
    expect_launches 1 "$path.profraw"
}

named PWD/a.profraw "$triple.a"
named "missing/folders/with space/a b.profraw" "missing/folders/with space/$triple.a b"
named "größe/名前.profraw" "größe/$triple.名前"
named "a%c.profraw" "$triple.a"
named "%h.profraw" "$triple.$(uname -n)"
named "%t/a.profraw" "temporary/$triple.a" TMPDIR=temporary
named "" "$triple.default"
named ignored.profraw "$triple.rank3" 'GPUPROF_FILE=rank%q{RANK}.profraw' RANK=3
named ignored/a.profraw "100%p/$triple.a" GPUPROF_DIR=100%p

step "a trailing %"
once LLVM_PROFILE_FILE=a.profraw%
expect_launches 1 "$triple.a.profraw"

step "%t without TMPDIR"
once -u TMPDIR LLVM_PROFILE_FILE=%t/a.profraw
expect_message TMPDIR
expect_launches 1

step "%p"
# shellcheck disable=SC2016 # The inner shell expands it.
once LLVM_PROFILE_FILE=%p.profraw sh -c 'echo $$; exec "$@"' -
expect_launches 1 "$triple.$(cat "$out").profraw"

step "a second run replaces the file, unless its name has %m"
once
once
expect_launches 1
once LLVM_PROFILE_FILE=pool/%m.profraw
once LLVM_PROFILE_FILE=pool/%m.profraw
expect_launches 2 pool/"$triple".*_0.profraw

step "a folder that cannot be made"
touch file
once LLVM_PROFILE_FILE=file/a.profraw
expect_message "cannot write .*file/$triple.a.profraw"
expect_files file
