#!/bin/sh
# OpenMP through gpuprof-cc, on the CPU device and on AMD.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

export LLVM_PROFILE_FILE=default.profraw
use_rocm 6

for device in cpu amd; do
    triple=$cpu_triple
    [ $device = cpu ] || triple=amdgcn-amd-amdhsa
    profile=$triple.default.profraw

    step "$device: the host in IR mode, the device in front-end mode, in two units"
    echo 'int unused(void) { return 1; }
#pragma omp declare target to(unused)' >second.c
    omp_cc $device gpuprof-cc -Xarch_host $ir $(for_device $frontend) "$openmp/regions.c" second.c -o ../app
    rm second.c
    profiled_on_amd 0 GPUPROF_FILE=ours.profraw ../app
    expect_silence
    expect_files default.profraw $triple.ours.profraw $triple.ours.mapping.o
    expect_kind default.profraw 10 ir
    expect_kind $triple.ours.profraw 10 frontend
    expect_regions $triple.ours.profraw 1
    expect_calls $triple.ours.profraw unused 0

    step "$device: the reverse"
    omp_cc $device gpuprof-cc -Xarch_host -fprofile-instr-generate -Xarch_device $ir \
        "$openmp/regions.c" -o app
    profiled_on_amd 0 ./app
    expect_kind default.profraw 10 frontend
    expect_kind $profile 10 ir
    expect_regions $profile 1

    step "$device: counters on the host alone make no device file"
    omp_cc $device gpuprof-cc -Xarch_host $ir "$openmp/regions.c" -o ../app
    profiled_on_amd 0 ../app
    expect_files default.profraw

    for generate in -fprofile-generate -fprofile-instr-generate; do
        step "$device: $generate, then its use in a fresh checkout"
        mkdir old new
        cp "$openmp/regions.c" old
        cp "$openmp/regions.c" new
        omp_cc $device gpuprof-cc -Xarch_device $generate "$PWD/old/regions.c" -o app
        profiled_on_amd 0 ./app
        run 0 gpuprof merge . -o device.profdata
        use="-Xarch_device ${generate%generate}use=device.profdata -Werror -Wno-unused-command-line-argument"
        use="$use --offload-device-only -S -emit-llvm $PWD/new/regions.c"
        omp_cc $device gpuprof-cc $use -o ours.ll
        expect_line ours.ll "define .*@__omp_offloading_[0-9a-f]+_$(printf %x "$(stat -c %i new/regions.c)")_"
        expect_line ours.ll '"branch_weights", i32 2[01], i32 1[012]'
        omp_cc $device env $use -o stock.ll
        expect_no_line stock.ll '"branch_weights", i32 2[01], i32 1[012]'
    done
done

expect_loop() {
    expect_silence
    expect_calls "$1" rare 250
    expect_calls "$1" common 750
}

for flags in "$frontend" "$ir"; do
    step "teams and threads on the CPU device: $flags"
    omp_cc cpu gpuprof-cc -O2 $flags "$openmp/loop.c" -o app
    profiled 0 KMP_WARNINGS=0 ./app
    expect_loop "$cpu_profile"
    [ "$flags" = "$ir" ] || expect_annotated_lines "$openmp/loop.c"

    can_test "teams on AMD" require_openmp19 || continue
    step "teams and threads on AMD, with clang 19 and its device runtime: $flags"
    omp19_cc --offload-arch=gfx900 -nogpuinc -O2 $flags $rocm_flags "$openmp/loop.c" -o app
    profiled_on_amd 0 LD_LIBRARY_PATH="$omp19:$rocm_path" ./app
    expect_loop "$amd_profile"
    [ "$flags" = "$ir" ] || expect_annotated_lines "$openmp/loop.c"
done

step "coverage of a region that is one loop, on AMD"
omp_cc amd gpuprof-cc $(for_device $frontend) "$openmp/regions.c" -o app
profiled_on_amd 0 ./app
expect_annotated_lines "$openmp/regions.c"
