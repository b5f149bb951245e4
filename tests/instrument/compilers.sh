#!/bin/sh
# Code from the real NVRTC and nvJitLink is counted, and the program gets what it would without us.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need compilers
use_device
export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$cuda/lib64"
text=$(cat "$sources/linked.cu")

# The source was a string, so the counts are of the copy beside the profile.
counted() {
    rm -f nvptx64-*
    instrumented "$@"
    expect_silence
    copy=$(echo nvptx64-nvidia-cuda.*.cu)
    expect_equal "$(cat "$copy")" "$text" "the copy of the source"
    expect_runs "$copy"
}

for kind in ptx cubin lto; do
    for route in linked by-handle by-default; do
        step "$kind, $route"
        counted "$cache/compilers/$route" $kind "$text"
    done
done

step "LTO-IR that was compiled elsewhere"
instrumented "$cache/compilers/linked" lto-files "$cache/compilers/CALLER.fatbin" "$cache/compilers/CALLEE.fatbin"
expect_silence
expect_runs "$sources/linked.cu"

step "two copies of NVRTC in one process"
cp "$cuda/lib64/libnvrtc.so.13" "$scratch/libnvrtc-copy.so"
counted "$cache/compilers/by-handle" cubin "$text" libnvrtc.so.13 "$scratch/libnvrtc-copy.so"
