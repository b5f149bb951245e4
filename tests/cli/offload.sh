#!/bin/sh
# The commands on HIP and OpenMP programs: uniform counters, and the CMake package.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"
require cmake
need hiphost
use_rocm 5

if has_clang 23; then
    step "divergence from clang 23's uniform counters"
    hip_cc 23 -O2 $frontend "$cache/hiphost/drive.o" "$hip/work.hip" -pthread -Wl,--allow-shlib-undefined \
        -L"$(dirname "$(cc -print-file-name=libamdhip64.so)")" -lamdhip64 -o app
    on_amd 0 gpuprof-exec --strict -o prof ./app launch verify
    run 0 gpuprof report prof --divergence
    cat "$out"
    expect_silence
    # 200 of 256 threads are inside the bound: three full waves of 64, and 8. Half of each take a branch.
    expect_line "$out" '^ +8 +200 +4\.0% '
    expect_line "$out" '^ +100 +100 +100\.0% '
fi

step "OpenMP through the CMake package, whose device code is made at link time"
cp "$top/scripts/example/collatz.cpp" .
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(collatz CXX)
find_package(gpuprof REQUIRED)
add_executable(collatz collatz.cpp)
target_compile_options(collatz PRIVATE -O2 -fopenmp -fopenmp-targets=$cpu_triple)
target_link_options(collatz PRIVATE -fopenmp -fopenmp-targets=$cpu_triple -Wl,-rpath,$llvm/lib)
gpuprof_instrument(collatz MCDC)
gpuprof_add_report(coverage COMMAND \$<TARGET_FILE:collatz> OPTIONS --device)
END
run 0 cmake -B build -DCMAKE_CXX_COMPILER=clang++-22
run 0 cmake --build build --target coverage
expect_silence
expect_line build/coverage-report/lcov.info '^DA:7,859666$'

step "HIP through the CMake package, with relocatable device code"
# CMake 3.25 looks for HIP's own package only where AMD's installer puts it.
mkdir -p rocm/lib/cmake/hip-lang
cat >rocm/lib/cmake/hip-lang/hip-lang-config.cmake <<END
add_library(hip-lang::device INTERFACE IMPORTED)
set_property(TARGET hip-lang::device PROPERTY INTERFACE_LINK_OPTIONS --hip-link)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
END
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(work HIP)
find_package(gpuprof REQUIRED)
add_executable(app "$hip/work.hip" "$cache/hiphost/drive.o")
target_link_libraries(app amdhip64)
gpuprof_instrument(app)
END
find_hip_clang 22
run 0 cmake -B build -DCMAKE_HIP_COMPILER="$clang" -DCMAKE_HIP_COMPILER_ROCM_ROOT="$PWD/rocm" \
    -DCMAKE_HIP_ARCHITECTURES=gfx900 -DCMAKE_HIP_FLAGS="$hip_flags -fgpu-rdc -O2"
run 0 cmake --build build
on_amd 0 gpuprof-exec --strict -o prof build/app launch verify
expect_work "prof/$amd_profile" 1
