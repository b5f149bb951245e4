#!/bin/sh
# With nvcc, lines and branches are counted as the source has them, whatever the optimiser does.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/lib/nvcc.sh
. "${0%/*}/../lib/nvcc.sh"

require_nvcc12() {
    require_toolchain GPUPROF_TEST_CUDA12 "CUDA 12's nvcc"
}

# nvcclines-PROGRAM-O3|G[-12]. CUDA 12's objects are linked with the runtime that the other tests use.
build_nvcclines() {
    require_cuda
    flags="-arch=$architectures -$2 -std=c++17 --extended-lambda --expt-relaxed-constexpr -c $sources/$1.cu"
    compiler=$nvcc
    [ -z "${3:-}" ] || compiler=$GPUPROF_TEST_CUDA12/bin/nvcc
    $compiler $flags -o plain.o
    run 0 gpuprof-cc $compiler --coverage $flags -o app.o
    expect_silence
    g++ plain.o $cudart -o plain
    g++ --coverage app.o $cudart -o app
    rm ./*.o
}

build_nvccdebug() {
    require_cuda
    $nvcc -arch="$architectures" -G "$sources/debug.cu" -o app
    $nvcc -arch=sm_120 -G "$sources/debug.cu" -o app-120
}

need nvccdebug
set -- shapes-O3 shapes-G syntax-O3
if can_test "CUDA 12" require_nvcc12; then
    set -- "$@" shapes-O3-12 syntax-O3-12
fi
for built; do
    need "nvcclines-$built"
done
use_device

for built; do
    step "$built"
    run 0 "$cache/nvcclines-$built/plain"
    mv "$out" output
    profiled 0 "$cache/nvcclines-$built/app"
    expect_silence
    expect_same "$out" output
    expect_annotated "$sources/${built%%-*}.cu"
done

step "--instrument on a build with -G"
run 0 gpuprof-exec --instrument -o . "$cache/nvccdebug/app"
expect_annotated "$sources/debug.cu"

if ! on_gpu; then
    step "the same for Blackwell, whose PTX a later LLVM writes"
    run 0 env STANDIN_SM=120 gpuprof-exec --instrument -o . "$cache/nvccdebug/app-120"
    expect_annotated "$sources/debug.cu"
fi
