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
    for program in debug added; do
        $nvcc -arch="$architectures" -std=c++17 -G "$sources/$program.cu" -o $program
        $nvcc -arch=sm_120 -std=c++17 -G "$sources/$program.cu" -o $program-120
    done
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

# expect_debug_lines PROGRAM SUFFIX
expect_debug_lines() {
    run 0 gpuprof-exec --instrument -o . "$cache/nvccdebug/$1$2"
    run 0 gpuprof report . --device -f lcov
    source_counts "$out" "$1.cu" >counts
    grep -n '// never runs$' "$sources/$1.cu" | while IFS=: read -r line _; do
        expect_no_line counts "^$line [1-9]"
    done
    expect_annotated "$sources/$1.cu"
}

for program in debug added; do
    step "--instrument on $program.cu, built with -G"
    expect_debug_lines $program ''
    on_gpu && continue
    step "the same for Blackwell, whose PTX a later LLVM writes"
    (
        export STANDIN_SM=120
        expect_debug_lines $program -120
    )
done
