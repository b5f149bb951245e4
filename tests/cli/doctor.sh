#!/bin/sh
# gpuprof doctor, on a sound machine and on broken ones.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
find_clang 22
PATH=$PATH:$cuda/bin
use_standin

step "all is well"
run 0 gpuprof doctor
cat "$out"
expect_silence
for finding in 'CUDA back end' "NVIDIA GPU 0: .*, $architectures" '.*llvm-profdata.*: LLVM' \
    '.*llvm-cov.*: LLVM' 'clang\+\+-22 instruments host' 'clang\+\+-22 instruments CUDA' \
    'clang\+\+-22 instruments HIP'; do
    expect_line "$out" "^  ok +$finding"
done
expect_equal "$(grep -c '^  absent' "$out")" "$(grep -c '^ *fix: ' "$out")" "the number of fixes"
expect_files

step "each problem comes with its fix"
mkdir bin lib
cp "$build/bin/gpuprof" bin
echo 'void cuInit(void) { __builtin_trap(); } void cuDriverGetVersion() {} void cuDeviceGetCount() {}
void cuDeviceGet() {} void cuDeviceGetName() {} void cuDeviceGetAttribute() {}' |
    cc -shared -fPIC -x c - -o lib/libcuda.so.1
run 1 env PATH=/nonexistent ROCM_PATH=/nonexistent LD_LIBRARY_PATH="$PWD/lib" bin/gpuprof doctor
cat "$out"
for finding in 'libgpuprof.so: not found' '.*gpuprof-exec is missing' '.*gpuprof-cc is missing' \
    'NVIDIA driver: CUDA 0.0' 'the NVIDIA driver crashed'; do
    grep -A1 -E "^  PROBLEM +$finding" "$out" | grep -q 'fix: ' || fail "no fix for: $finding"
done
expect_line "$out" 'absent +llvm-cov was not found'
run 1 gpuprof doctor cc
expect_line "$out" 'PROBLEM +cc is missing, or is not clang'
