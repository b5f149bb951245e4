#!/bin/sh
# The counts of the CMake project. Unlike cmake.sh, this needs no compiler where it runs.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"

build_project() {
    require cmake
    find_clang 22
    cmake -S "$top/tests/programs/cli/project" -B . -DUSE_PACKAGE=1 -DCMAKE_PREFIX_PATH="$build" \
        -DCMAKE_CUDA_COMPILER="$clang" -DCMAKE_CXX_COMPILER=c++ -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON \
        -DCMAKE_CUDA_ARCHITECTURES="${architectures#sm_}" -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared \
        -DCMAKE_CUDA_FLAGS="$clang_flags --offload-arch=$architectures -L$cuda/lib64"
    cmake --build .
    rm -rf CMakeFiles
}

need project
use_device

step "three tests at once, from a build with g++ as the linker"
# shellcheck disable=SC2016 # The inner shell expands this.
run 0 gpuprof-exec --strict -o prof sh -c '"$0/test_library" & "$0/test_library" & "$0/test_kernel" && wait' \
    "$cache/project"
expect_silence
expect_counts "prof/$profile" _Z5tallyi 160 23
expect_counts "prof/$profile" _Z10own_kernelv 48 12
expect_counts "prof/$profile" _Z14never_launchedv 0
run 0 gpuprof inspect prof/host-*.profraw
expect_equal "$(grep -c count_negative "$out")" 3 "the number of the library's host profiles"
