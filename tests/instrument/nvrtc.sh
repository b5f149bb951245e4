#!/bin/sh
# What --instrument does to a program's own NVRTC compiles, on a stand-in for NVRTC.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
use_standin
cc -shared -fPIC "$sources/nvrtc_standin.c" -o libnvrtc.so
cc "$sources/nvrtc_caller.c" -ldl -o caller
set -- "$PWD/caller" "$PWD/libnvrtc.so"

expect_compiles() {
    expect_equal "$(paste -sd, "$out")" "$1" "the options of the compiles"
}

step "a compile gains line information"
run 0 gpuprof-exec --instrument "$@" 1
expect_compiles "-asked -lineinfo"

step "if it then fails, it is repeated as it was asked for"
run 0 env REFUSE_LINEINFO=1 gpuprof-exec --instrument "$@" 1
expect_compiles "-asked -lineinfo,-asked"

step "that of an excluded library is not touched, nor any without --instrument"
run 0 gpuprof-exec --instrument --skip-libraries caller "$@" 1
expect_compiles -asked
run 0 gpuprof-exec "$@" 1
expect_compiles -asked

step "600 MiB of compiles are not all remembered"
run 0 gpuprof-exec -q --instrument "$@" 600
[ "$(cat "$err")" -lt 200 ] || fail "the program grew to $(cat "$err") MiB"
