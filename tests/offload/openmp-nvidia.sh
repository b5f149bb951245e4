#!/bin/sh
# OpenMP on NVIDIA, through gpuprof-cc and the real libomptarget.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
# shellcheck source=tests/lib/lines.sh
. "$top/tests/lib/lines.sh"

# Line tables make ptxas keep the PTX, which the stand-in runs.
flags="-fopenmp --offload-arch=$architectures -Wno-unknown-cuda-version -O2 -gline-tables-only"
openmp=$top/tests/programs/openmp

profile_flags() {
    case $1 in
    ir) echo -fprofile-generate ;;
    frontend) echo "$coverage" ;;
    lto) echo "$coverage -foffload-lto" ;;
    esac
}

# Clang 22 comes without a device runtime, which bare kernels do not need.
build_ompbare() {
    find_clang 22
    require clang-linker-wrapper-22 llvm-config-22
    gpuprof-cc clang-22 $flags --cuda-path="$cuda" -DBARE -fopenmp-extensions -nogpulib -lomptarget \
        -mllvm -disable-preinline -Wl,-rpath,"$(llvm-config-22 --libdir)" $(profile_flags "$1") \
        "$openmp/regions.c" -o app
}

require_teams() {
    require_openmp19
    require_toolchain GPUPROF_TEST_CUDA12 "CUDA 12's tools"
}

# ompteams-KIND[-PROGRAM]
build_ompteams() {
    mkdir -p toolkit/include toolkit/lib64
    ln -s "$GPUPROF_TEST_CUDA12/bin" "$GPUPROF_TEST_CUDA12/nvvm" toolkit
    runtime=$GPUPROF_TEST_OPENMP19/usr/lib/llvm-19/lib
    gpuprof-cc clang-19 $flags --cuda-path=toolkit --libomptarget-nvptx-bc-path="$runtime" \
        -L"$runtime" -Wl,-rpath,"$runtime" $(profile_flags "$1") \
        "$openmp/${2:-loop}.c" -o app
    rm -r toolkit
}

# calls NAME: how often the function, or the private copy that OpenMP's optimiser made of it, ran.
calls() {
    profdump "$profile" | awk -v name="(^|;)$1(\\\\.internalized)?\$" '$1 ~ name { sum += $3 } END { print sum }'
}

need ompbare-frontend ompbare-ir ompbare-lto
kernels=bare
if can_test "teams distribute parallel for" require_teams; then
    need ompteams-frontend ompteams-ir ompteams-frontend-kernels
    kernels="bare teams"
fi
use_device
for kernel in $kernels; do
    ! ldd "$cache/omp$kernel-ir/app" | grep 'not found' ||
        skip "put the libomptarget of LLVM 22 and of LLVM 19 on LD_LIBRARY_PATH"
done
export OMP_TARGET_OFFLOAD=mandatory LLVM_PROFILE_FILE=default.profraw KMP_WARNINGS=0
if ! on_gpu; then
    ln -s "$standin/libcuda.so.1" "$scratch/libcuda.so"
    LD_LIBRARY_PATH=$scratch:$LD_LIBRARY_PATH
fi
# libomptarget opens libomp.so by that name, and must not find a second copy.
path19=${GPUPROF_TEST_OPENMP19:-}/usr/lib/llvm-19/lib:$LD_LIBRARY_PATH

for kind in frontend ir; do
    for kernel in $kernels; do
        program=$cache/omp$kernel-$kind/app
        grep -q __gpuprof_plan_ "$program" || fail "the counters of $program are not tuned"
    done

    step "a bare kernel, $kind"
    profiled 0 "$cache/ompbare-$kind/app"
    expect_silence
    profdump "$profile"
    expect_kind "$profile" 10 $kind
    expect_equal "$(calls once) $(calls twice)" "10 20" "the number of calls"
    expect_equal "$(echo ./*.profraw)" "./default.profraw ./$profile" "the list of profiles"

    [ "$kernels" != bare ] || continue
    step "teams distribute parallel for, $kind"
    profiled 0 LD_LIBRARY_PATH="$path19" "$cache/ompteams-$kind/app"
    expect_silence
    profdump "$profile"
    expect_kind "$profile" 10 $kind
    expect_equal "$(calls rare) $(calls common)" "250 750" "the number of calls"
done

if [ "$kernels" != bare ]; then
    step "the lines of nested directives"
    profiled 0 LD_LIBRARY_PATH="$path19" "$cache/ompteams-frontend-kernels/app"
    expect_silence
    expect_equal "$(cat "$out")" 11694 "the program's result"
    expect_annotated_lines "$openmp/kernels.c"
fi

step "a bare kernel whose PTX is made at link time"
profiled 0 "$cache/ompbare-lto/app"
expect_silence
expect_equal "$(calls once) $(calls twice)" "10 20" "the number of calls"
