#!/bin/sh
# With nvcc, lines and branches are counted as the source has them, whatever the optimiser does.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/lib/nvcc.sh
. "${0%/*}/../lib/nvcc.sh"

# nvcclines-PROGRAM-O3|G
build_nvcclines() {
    require_cuda
    flags="-$2 -std=c++17 --extended-lambda --expt-relaxed-constexpr $sources/$1.cu"
    $nvcc -arch="$architectures" $flags -o plain
    run 0 gpuprof-cc $nvcc -arch="$architectures" --coverage $flags -o app
    expect_silence
}

build_nvccdebug() {
    require_cuda
    $nvcc -arch="$architectures" -G "$sources/debug.cu" -o app
}

need nvccdebug
set -- shapes-O3 shapes-G syntax-O3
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
    expect_annotated "$sources/${built%-*}.cu"
done

step "--instrument on a build with -G"
run 0 gpuprof-exec --instrument -o . "$cache/nvccdebug/app"
expect_annotated "$sources/debug.cu"
