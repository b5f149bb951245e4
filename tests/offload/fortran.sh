#!/bin/sh
# flang's OpenMP on AMD, with -fprofile-generate and -fprofile-use.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

require flang-22
require_openmp19
use_rocm 6
export LLVM_PROFILE_FILE=default.profraw
flang="flang-22 -fopenmp --offload-arch=gfx900 -nogpulib -mcode-object-version=5 -O2 -Wl,-rpath,$llvm/lib"
runtime="-Xoffload-linker $GPUPROF_TEST_OPENMP19/usr/lib/llvm-19/lib/libomptarget-amdgpu-gfx900.bc"
runtime="$runtime -Xoffload-linker $(cc -print-file-name=amdgcn/bitcode)/oclc_abi_version_500.bc"

step "Debian's flang has no device runtime"
cp "$openmp/region.f90" .
run 1 gpuprof-cc $flang -fprofile-generate region.f90 -o app
expect_line "$err" '^gpuprof-cc: this flang has no OpenMP device runtime'

echo "== that of LLVM 19 serves"
gpuprof-cc $flang $runtime -fprofile-generate region.f90 -o app
profiled_on_amd 0 ./app
expect_silence
expect_equal "$(cat "$out")" 95980
profdump "$amd_profile" >counts
expect_line counts '^__omp_offloading_.*_l4 [0-9a-f]+ 20 40 '

echo "== the profile is used, also for a new copy of the source"
run 0 gpuprof merge . -o device.profdata
cp region.f90 copy
mv copy region.f90
run 0 gpuprof-cc $flang -fprofile-use=device.profdata region.f90 --offload-device-only -S -emit-llvm -o ir.ll
expect_line ir.ll '"branch_weights", i32 [0-9]+, i32 [0-9]+'
gpuprof-cc $flang $runtime -fprofile-use=device.profdata region.f90 -o optimised
on_amd 0 ./optimised
expect_equal "$(cat "$out")" 95980
