#!/bin/sh
# Profiles of different kinds never share a file, and the host's is left as it was.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive mixed-ir-frontend mixed-frontend-ir images-22-frontend images-22-ir
if has_clang 23; then need images-23-frontend; fi
use_device

for modes in ir-frontend frontend-ir; do
    step "the host and the device: $modes"
    undisturbed 0 LLVM_PROFILE_FILE=default.profraw "$cache/mixed-$modes/app" llp
    expect_silence
    expect_kind default.profraw 10 "${modes%-*}"
    expect_kind "$profile" 10 "${modes#*-}"
    profdump default.profraw >host
    profdump "$scratch/bare/default.profraw" >host.bare
    expect_line host '^run_steps '
    expect_same host host.bare
    expect_equal "$(counts "$profile" run_steps)" ""
    expect_equal "$(counts "$profile" linger)" 0
done

step "IR and front-end images in one process"
undisturbed 0 GPUPROF_FILE=default.profraw drive init create module="$image" launch unload \
    module="$cache/images-22-ir/other.fatbin" launch=other
expect_message "ir-v10"
expect_kind "$profile" 10 frontend
expect_launches 1
expect_kind nvptx64-nvidia-cuda.default.ir-v10.profraw 10 ir

if has_clang 23; then
    step "two raw versions in one process"
    set -- drive init create module="$image" launch unload module="$cache/images-23-frontend/work.fatbin" \
        launch launch
    undisturbed 0 "$@"
    expect_message "frontend-v11"
    expect_kind "$profile" 10 frontend
    expect_launches 1
    expect_kind nvptx64-nvidia-cuda.default.frontend-v11.profraw 11 frontend
    expect_launches 2 nvptx64-nvidia-cuda.default.frontend-v11.profraw

    for version in 10 11; do
        step "GPUPROF_RAW_VERSION=$version makes them one"
        launches 3 GPUPROF_RAW_VERSION=$version "$@"
        expect_kind "$profile" $version frontend
        expect_files "$profile" "$mapping"
    done
fi

step "a raw version that does not exist"
profiled 0 GPUPROF_RAW_VERSION=12 drive init create module="$image" launch
expect_message "GPUPROF_RAW_VERSION=12"
expect_launches 1
