#!/bin/sh
# A CMake project with a shared library and two tests, by the package and by the launcher alone.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require cmake ctest genhtml ccache c++
find_clang 22
use_standin
run_seconds=300
project="$scratch/a projé"
cp -R "$sources/project" "$project"
chmod -R u+w "$project"

# configure OPTION...: into ./build. CMake 3.25 knows this clang only with these flags.
configure() {
    run 0 cmake -S "$project" -B build -DCMAKE_CUDA_COMPILER="$clang" \
        -DCMAKE_CUDA_ARCHITECTURES="${architectures#sm_}" -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared \
        -DCMAKE_CUDA_FLAGS="$clang_flags --offload-arch=$architectures -L$cuda/lib64 -Qunused-arguments ${flags:-}" "$@"
}

step "the package of an installed copy: configure, and build the report"
run 0 make -C "$build" install DESTDIR="$PWD/stage"
mv "$(dirname "$(dirname "$(find stage -name gpuprof-exec -path '*/bin/*')")")" "$scratch/in stalled"
package="-DCMAKE_PREFIX_PATH=$scratch/in stalled"
configure "$package" -DUSE_PACKAGE=1 -DCMAKE_CXX_COMPILER=clang++-22
run 0 cmake --build build -j2 --target coverage
expect_no_line "$err" gpuprof
expect_line "$out" 'signs\.cu .* 75\.0% +3/4 '
expect_lines build/coverage-report/lcov.info 1 1 "$project"/*.cu "$project"/*.cc
expect_line "build/coverage-report/html/coverage$project/signs.cu.html" never_launched
run 0 genhtml build/coverage-report/lcov.info -o genhtml
expect_silence

echo "== by hand, with ctest -j, twice: the second run replaces the first"
for _ in 1 2; do
    run 0 gpuprof-exec --strict -o prof ctest --test-dir build -j3
done
run 0 gpuprof report prof -f html -o html -f lcov -o lcov.info
expect_silence
expect_lines lcov.info 1 1 "$project"/*.cu "$project"/*.cc

echo "== the kernels of a test that did not run show at 0% when its binary is named"
run 0 gpuprof-exec -o prof build/test_library
run 0 gpuprof report prof -f lcov
expect_no_line "$out" test_kernel
run 0 gpuprof report prof build/test_kernel build/libsigns.so --device -f lcov
expect_silence
expect_line "$out" '^FNDA:0,_Z10own_kernelv'
expect_line "$out" '^FNDA:64,_Z5tallyi'

step "the PGO loop through the package, with ccache, and with g++ for C++"
# shellcheck disable=SC2016 # The script expands these.
printf '#!/bin/sh\necho "$1" >>"$0.calls"\nexec "$@"\n' >other-tool
chmod +x other-tool
export CCACHE_DIR="$PWD/ccache" CCACHE_PREFIX="$PWD/other-tool"
configure "$package" -DUSE_PACKAGE=1 -DMODE=PGO -DCMAKE_CXX_COMPILER=c++ \
    -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
run 0 cmake --build build -j2 --target test_library
run 0 gpuprof-exec --strict -o prof build/test_library
run 0 gpuprof merge prof -o device.profdata
run 0 gpuprof merge prof --host -o host.profdata
configure -DPROFILE="$PWD/device.profdata"
run 0 cmake --build build --target test_library --verbose
expect_line "$out" "Xarch_device .*-fprofile-use=.*device.profdata"
expect_no_line "$err" warning
run 0 build/test_library

step "the launcher variables alone"
flags=$coverage
configure -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS="$coverage" \
    -DCMAKE_CUDA_COMPILER_LAUNCHER=gpuprof-cc -DCMAKE_CXX_COMPILER_LAUNCHER=gpuprof-cc \
    -DCMAKE_CXX_LINKER_LAUNCHER=gpuprof-cc -DCMAKE_SHARED_LINKER_FLAGS=-fprofile-instr-generate \
    -DCMAKE_EXE_LINKER_FLAGS=-fprofile-instr-generate
run 0 cmake --build build -j2
run 0 gpuprof-exec --strict -o prof ctest --test-dir build -j3
run 0 gpuprof report prof -f lcov
expect_lines "$out" 1 1 "$project"/*.cu "$project"/*.cc
expect_line "$CCACHE_PREFIX.calls" 'gpuprof-cc$'
