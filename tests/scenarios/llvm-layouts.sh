#!/bin/sh
# Images whose counters lie as LLVM lays them out, not in gpuprof's units.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
# shellcheck source=tests/lib/llvm-layouts.sh
. "$top/tests/lib/llvm-layouts.sh"

build_layouts() {
    symbols_ptx 10 >symbols10.ptx
    symbols_ptx 11 >symbols11.ptx
    table_ptx 10 7 >table10.ptx
    table_ptx 11 7 >table11.ptx
    table_ptx 11 9 >uniform11.ptx
    for ptx in *.ptx; do
        make_images "${ptx%.ptx}"
    done
}

build_upstream() {
    find_clang 23
    # shellcheck disable=SC2086 # The flags are several words.
    "$clang" $clang_flags --offload-arch="$architectures" -O2 --cuda-device-only -S \
        -Wp,-fprofile-instrument=clang "$programs/upstream.cu" -o clang23.ptx
    # Two more functions, which clang would rename if the source defined them.
    sed -i '/^.extern .func __llvm_profile_register/,/^;/{s/^.extern//; s/^;/{ ret; }/}' clang23.ptx
    make_images clang23
}

need drive layouts
if has_clang 23; then need upstream; fi
use_device

for layout in symbols10 symbols11 table10 table11; do
    step "$layout"
    set -- drive init create
    for form in ptx cubin zstd.fatbin; do
        set -- "$@" module="$cache/layouts/$layout.$form" launch unload \
            library="$cache/layouts/$layout.$form" launch launch
    done
    launches 9 "$@"
    expect_kind "$profile" "${layout##*[a-z]}" frontend
done

step "uniform counters are kept in version 11, and dropped for version 10"
set -- drive init create module="$cache/layouts/uniform11.cubin" launch
profiled 0 "$@"
expect_silence
expect_counts "$profile" work 40 240 80 uniform 5 6 7
launches 1 GPUPROF_RAW_VERSION=10 "$@"
expect_kind "$profile" 10 frontend

for form in ptx cubin; do
    has_clang 23 || break
    step "what stock clang 23 emits, as $form"
    profiled 0 drive init create library="$cache/upstream/clang23.$form" launch sum
    expect_silence
    expect_kind "$profile" 11 frontend
    expect_equal "$(counts "$profile" work | cut -d' ' -f1-5)" "40 240 80 uniform 32"
done

if ! on_gpu; then
    step "the stand-in relocates a table that has no PTX beside it"
    launches 0 drive init create module="$cache/layouts/table10.bare.cubin"
fi
