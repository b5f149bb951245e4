#!/bin/sh
# configure takes only headers that are new enough, and what it leaves out the build does without.
# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
require make
run_seconds=900
run 0 make -C "$build" distdir distdir="$scratch/gpuprof"

# headers NAME CUDA-VERSION LLVM-VERSION: a prefix whose headers say only that.
headers() {
    mkdir -p "$scratch/$1/include/llvm-c" "$scratch/$1/include/llvm/Config"
    [ -z "$2" ] || echo "#define CUDA_VERSION $2" >"$scratch/$1/include/cuda.h"
    echo "#define LLVM_VERSION_MAJOR $3" >"$scratch/$1/include/llvm/Config/llvm-config.h"
    touch "$scratch/$1/include/llvm-c/Core.h"
}

configure() {
    configure_status=$1
    shift
    run "$configure_status" "$scratch/gpuprof/configure" --disable-dependency-tracking CFLAGS=-O0 "$@"
}

headers old 11080 18
headers oldest 12000 19
headers llvm14 '' 14

step "the oldest headers that will do are found"
mkdir bin
printf '#!/bin/sh\necho "%s"\n' "$scratch/oldest" >bin/llvm-config-22
chmod +x bin/llvm-config-22
PATH=$PWD/bin:$PATH configure 0 CUDA_HOME="$scratch/old" CUDA_PATH="$scratch/oldest"
expect_line "$out" "CUDA back end: +yes $scratch/oldest\$"
expect_line "$out" "gpuprof-cc for clang: +yes $scratch/oldest\$"

step "older ones are an error if they were asked for"
configure 1 --with-cuda="$scratch/old"
expect_line "$err" "needs CUDA 12.0 or later, but $scratch/old is too old, with CUDA_VERSION 11080"
configure 1 --with-llvm="$scratch/old"
expect_line "$err" "needs LLVM 19 or later, but $scratch/old is too old, with LLVM_VERSION_MAJOR 18"

# These headers come before those of any other LLVM on the machine.
step "with no newer LLVM than 14, all but the support for clang is built and installed"
with_cuda=--without-cuda
[ "$have_cuda" = no ] || with_cuda=--with-cuda=$GPUPROF_TEST_CUDA
configure 0 --prefix="$PWD/opt" "$with_cuda" --without-hsa CPPFLAGS="-I$scratch/llvm14/include"
expect_line "$out" "gpuprof-cc for clang: +no .*give --with-llvm the prefix of LLVM 19 or later"
run 0 make -j2
run 0 make install
expect_equal "$(cd opt/bin && echo *)" "gpuprof gpuprof-cc gpuprof-exec" "the list of programs"
opt/bin/gpuprof doctor >"$out" || true
expect_line "$out" "^  ok +$PWD/opt/lib/libgpuprof.so"
expect_line "$out" "^  absent +gpuprof-cc for clang: not built"
expect_no_line "$out" "PROBLEM.*gpuprof-cc"
run 1 opt/bin/gpuprof-cc clang -fprofile-generate -c main.c
expect_line "$err" 'built for nvcc alone'

step "there, the tests that need what was left out skip, and say how to get it"
run 77 env GPUPROF_TEST_BUILD="$scratch/$((step_count - 1))" "$top/tests/offload/endings.sh"
expect_line "$out" "^SKIP: built without HSA: .*libhsa-runtime-dev"
run 77 env GPUPROF_TEST_BUILD="$scratch/$((step_count - 1))" "$top/tests/compiler/flags.sh"
expect_line "$out" "^SKIP: built without (gpuprof-cc for clang: .*llvm-22-dev|CUDA: set CUDA_HOME)"
