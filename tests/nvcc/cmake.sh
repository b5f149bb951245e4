#!/bin/sh
# CMake projects that use nvcc and g++: by the launcher variable, and by the package.
# shellcheck source=tests/lib/nvcc.sh
. "${0%/*}/../lib/nvcc.sh"
require cmake ctest
use_standin
unset GCOV_PREFIX

# write_project LINE...: with a library, a test, and a file of plain C++.
write_project() {
    cp "$sources/caller.cu" "$sources/callee.cu" .
    printf 'int unused(int x)\n{\n    return x;\n}\n' >plain.cc
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(example CXX CUDA)' 'enable_testing()' \
        'set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)' 'add_library(callee STATIC callee.cu)' \
        'add_executable(app caller.cu plain.cc)' 'target_link_libraries(app callee)' \
        'add_test(NAME app COMMAND app)' "$@" >CMakeLists.txt
}

configure() {
    run 0 cmake -B build -DCMAKE_CUDA_COMPILER="$cuda/bin/nvcc" -DCMAKE_CXX_COMPILER=g++ \
        -DCMAKE_CUDA_ARCHITECTURES="${architectures#sm_}" -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared "$@"
}

expect_both_sides() {
    expect_equal "$(source_counts "$1" callee.cu | xargs)" '2 35 4 35 11/24 5 11 6 24'
    expect_equal "$(source_counts "$1" plain.cc | xargs)" '1 0 3 0'
}

step "the launcher"
write_project
configure -DCMAKE_CUDA_COMPILER_LAUNCHER=gpuprof-cc -DCMAKE_CUDA_FLAGS='-Xcompiler --coverage -lineinfo' \
    -DCMAKE_CXX_FLAGS=--coverage -DCMAKE_EXE_LINKER_FLAGS=--coverage
run 0 cmake --build build -j2
run 0 gpuprof-exec --strict -o prof ctest --test-dir build
run 0 gpuprof report prof --binary build -f lcov -o lcov.info --fail-under 80
expect_silence
expect_both_sides lcov.info

step "the package"
write_project 'find_package(gpuprof REQUIRED)' 'gpuprof_instrument(callee app)' 'gpuprof_add_report(coverage)'
configure -DCMAKE_CUDA_FLAGS=-lineinfo -DCMAKE_PREFIX_PATH="$build"
for _ in once again; do
    run 0 cmake --build build -j2 --target coverage
    expect_both_sides build/coverage-report/lcov.info
done
