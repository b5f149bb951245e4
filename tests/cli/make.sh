#!/bin/sh
# Plain Make, in parallel, with and without ccache.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require make ccache
find_clang 22
use_standin
export CUDAFLAGS="$clang_flags --offload-arch=$architectures" CUDALIBS="$cudart"
export PROFILEFLAGS="$coverage"

expect_counted() {
    run 0 gpuprof-exec --strict -o prof ./test_kernel
    run 0 gpuprof report prof -f lcov
    expect_silence
    expect_lines "$out" 1 1 "$PWD/test_kernel.cu"
    expect_line "$out" '^FNDA:32,_Z5tallyi'
}

step "as the compiler, with dependency files"
cp "$sources"/project/* .
run 0 make -j2 CLANG="gpuprof-cc $clang"
expect_counted
run 0 make -q
touch -d '+1 minute' signs.h
run 1 make -q signs.o

step "under ccache, which must not hand back an object built without gpuprof-cc"
cp "$sources"/project/* .
export CCACHE_DIR="$PWD/cache"
run 0 make signs.o CLANG="ccache $clang"
export CCACHE_PREFIX=gpuprof-cc CCACHE_EXTRAFILES="$build/bin/gpuprof-cc"
for _ in miss hit; do
    rm -f ./*.o
    run 0 make -j2 CLANG="ccache $clang"
    expect_counted
done
run 0 ccache --print-stats
expect_equal "$(awk '/_cache_hit/ { hits += $2 } END { print hits }' "$out")" 2 "the number of hits"
