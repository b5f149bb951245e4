#!/bin/sh
# HIP through gpuprof-cc, with every clang.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need hiphost
export LLVM_PROFILE_FILE=default.profraw

# build_work VERSION FLAG...: work.hip and its driver, as ../app.
build_work() {
    hip_cc "$@" "$cache/hiphost/drive.o" "$hip/work.hip" $libraries -o ../app
}

run_work() {
    profiled_on_amd 0 "$@" ../app launch verify
    expect_silence
    expect_work "$amd_profile" 1
}

for version in 19 22 23; do
    has_clang $version || continue
    format=10
    [ $version != 23 ] || format=11
    use_rocm 5

    step "clang $version: coverage, and no file from another collector"
    build_work $version -O2 $frontend -fcoverage-mcdc
    run_work HIP_ENABLE_DEFERRED_LOADING=0
    expect_kind "$amd_profile" $format frontend
    expect_files default.profraw "$amd_profile" amdgcn-amd-amdhsa.default.mapping.o
    run 0 gpuprof report --format lcov . -o ../report.info
    expect_line ../report.info '^FNDA:100,triple$'
    expect_equal "$(counts "$amd_profile" work | sed 's/.* bitmap \([^ ]*\).*/\1/')" 05 "the bitmap"

    step "clang $version: the host in front-end mode, the device in IR mode"
    build_work $version -O2 -Xarch_host -fprofile-instr-generate -Xarch_device $ir
    run_work
    expect_kind "$amd_profile" $format ir
    expect_kind default.profraw $format frontend

    step "clang $version: -fprofile-use"
    run 0 gpuprof merge ../$((step_count - 1)) -o device.profdata
    use="--cuda-device-only -S -emit-llvm -Werror -Wno-unused-command-line-argument $hip/work.hip"
    hip_cc $version -O2 -fprofile-use=device.profdata $use -o ir.ll
    expect_line ir.ll '"function_entry_count", i64 256'
    expect_line ir.ll '"branch_weights", i32 (200, i32 56|56, i32 200)'
    run 0 gpuprof merge ../$((step_count - 2)) -o device.profdata
    hip_cc $version -O2 -Xarch_device -fprofile-instr-use=device.profdata $use -o frontend.ll
    expect_line frontend.ll '"function_entry_count", i64 256'
    expect_line frontend.ll '"branch_weights", i32 101, i32 101'

    step "clang $version: 32 lanes, unoptimised, with unused sections removed"
    use_rocm 6 gfx1030
    # HIP 5 crashes, with or without counters, on a kernel that keeps its unused hidden arguments.
    has_rocm 6 "unoptimised kernels" && level=-O0 || level=-O1
    build_work $version $level -Xarch_device $ir -Xoffload-linker --gc-sections
    run_work
    expect_kind "$amd_profile" $format ir

    use_rocm 6
    for linking in -fno-gpu-rdc -fgpu-rdc; do
        # No linker here reads clang 23's bitcode.
        [ "$version $linking" != "23 -fgpu-rdc" ] || continue
        # Clang 19's link keeps those arguments too.
        [ "$version $linking" != "19 -fgpu-rdc" ] || has_rocm 6 "clang 19's relocatable code" || continue
        step "clang $version $linking: three units, one of them in a library unless they are linked"
        hip_cc $version -O1 $linking $frontend -c "$hip/units/left/util.hip" -o left.o
        hip_cc $version -O1 $linking $frontend -c "$hip/units/right/util.hip" -o right.o
        hip_cc $version -O1 $linking $frontend -c "$hip/units/main.hip"
        if [ $linking = -fgpu-rdc ]; then
            hip_cc $version -O1 -fgpu-rdc --hip-link $frontend left.o right.o main.o $libraries -o app
        else
            hip_cc $version $frontend -shared right.o $libraries -o right.so
            hip_cc $version $frontend left.o main.o ./right.so $libraries -o app
        fi
        profiled_on_amd 0 ./app
        expect_silence
        expect_calls "$amd_profile" _Z4sameIiET_S0_ 15
        expect_equal "$(counts "$amd_profile" util.hip:_ZL6helperi | sed 's/ uniform.*//' | sort | xargs)" \
            "10 30 5" "the two helpers"
    done
done

for processor in gfx900 gfx1030; do
    has_clang 23 || break
    step "clang 23, $processor: whole waves are counted apart"
    use_rocm 6 $processor
    build_work 23 -O2 $(for_device $frontend)
    run_work
    # Of the 200 threads inside the bound, the last 8 are not a whole wave of either size.
    expect_counts "$amd_profile" work 256 200 200 200 100 uniform 256 192 192 192 0
    # The wave's size lies at 66 in the first record, which follows a header of 152 bytes.
    expect_equal "$(od -An -tu2 -j218 -N2 "$amd_profile" | xargs)" \
        "$(sed -n 's/^wave_front_size //p' "$topology/nodes/1/properties")" "the size of a wave"
done
use_rocm 6

if has_clang 23; then
    step "clang 23 samples when asked to"
    build_work 23 -O2 $(for_device $frontend) -Xclang -mllvm -Xclang -offload-pgo-sampling=1
    profiled_on_amd 0 ../app launch verify
    expect_message "counts only a sample"
    expect_calls "$amd_profile" work 128

    step "clang 23's collector is left out of the link"
    hip_cc 23 -O2 $frontend -c "$hip/work.hip"
    hip23_link gpuprof-cc $frontend "$cache/hiphost/drive.o" work.o -o ../app
    ! grep -q __prof_rocm ../app || fail "the collector was linked in"
    run_work
    expect_files work.o default.profraw "$amd_profile" amdgcn-amd-amdhsa.default.mapping.o

    step "clang 23's new driver registers no counters of relocatable code"
    hip_cc 23 --offload-new-driver -fgpu-rdc $ir --cuda-host-only -S -emit-llvm "$hip/work.hip" -o host.ll
    expect_line host.ll '^@.offloading.entry.work '
    expect_no_line host.ll '^@.offloading.entry\.[^ ]*(prof|prf)|call .*__llvm_profile_offload_'
fi

step "clang 22's new driver, with relocatable code"
hip_cc 22 --offload-new-driver -fgpu-rdc -O2 $ir "$hip/units/main.hip" "$hip"/units/*/util.hip \
    $libraries -o app
profiled_on_amd 0 ./app
expect_calls "$amd_profile" _Z4sameIiET_S0_ 15

step "-save-temps"
build_work 22 -O2 -save-temps $frontend
run_work

for version in 22 23; do
    has_clang $version || continue
    has_rocm 6 "indirect calls, which keep the hidden arguments" || break
    step "clang $version: a select and an indirect call"
    hip_cc $version -O2 -Xarch_device $ir "$hip/awkward.hip" $libraries -o app
    profiled_on_amd 0 ./app
    expect_silence
    expect_calls "$amd_profile" callee 64
    expect_equal "$(counts "$amd_profile" choose | sed 's/ uniform.*//')" "64 10" "threads, and those below 10"
done

step "HIP's own headers and device libraries"
gpuprof-cc clang++-22 --offload-arch=gfx900 -mcode-object-version=4 $rocm_flags -O2 -w \
    -D__AMDGCN_WAVEFRONT_SIZE=64 $frontend "$hip/headers.hip" $libraries -o app
on_amd 0 gpuprof-exec --strict -o prof ./app
run 0 gpuprof report --format lcov prof -o report.info
expect_line report.info '^DA:7,90$'
