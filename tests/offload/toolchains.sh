#!/bin/sh
# HIP with LLVM's newer triples, with --coverage and -save-temps, and beside a target without counters.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need hiphost
use_rocm 5
export LLVM_PROFILE_FILE=default.profraw
drive=$cache/hiphost/drive

# run_work: runs ./app, whose report is left in $out.
run_work() {
    profiled_on_amd 0 ./app launch verify
    expect_silence
    expect_work "$amd_profile" 1
    run 0 gpuprof report . -f lcov
    expect_silence
    expect_line "$out" "^SF:$hip/work.hip\$"
    expect_line "$out" '^FNDA:100,triple$'
}

if has_clang 23; then
    for triple in amdgpu9.00-amd-amdhsa amdgpu-amd-amdhsa; do
        step "$triple"
        hip_cc 23 --offload-targets=$triple -O2 $frontend --cuda-device-only --no-gpu-bundle-output \
            "$hip/work.hip" -o work.co
        run 0 gpuprof inspect work.co
        expect_line "$out" ' gfx900, ELF, .* 4 functions'
        profiled_on_amd 0 "$drive" load=work.co call verify
        expect_work "$amd_profile" 1
        run 0 gpuprof merge . --triple $triple -o ours.profdata
        # As LLVM's own collector would name it.
        mv "$amd_profile" $triple.default.profraw
        run 0 gpuprof merge . --triple amdgcn-amd-amdhsa -o theirs.profdata
        cmp ours.profdata theirs.profdata
    done
fi

for version in 19 22; do
    has_clang $version || continue
    step "clang $version: --coverage"
    hip_cc $version -O2 --coverage "$drive.o" "$hip/work.hip" $libraries -o app
    run_work
    expect_line "$out" '^FNDA:1,launch_work$'
    expect_no_line "$out" stub
done

step "-save-temps"
hip_cc 22 -O2 -save-temps $frontend "$drive.o" "$hip/work.hip" $libraries -o app
run_work
expect_no_line "$out" '\.hipi$'

step "--coverage with another compiler is that compiler's own"
echo 'int main(void) { return 0; }' >main.c
run 0 gpuprof-cc gcc --coverage -c main.c
expect_files main.c main.gcno main.o

step "a target that cannot be instrumented"
hip_cc 22 --offload-arch=amdgcnspirv -use-spirv-backend -O2 $frontend "$drive.o" "$hip/work.hip" $libraries \
    -o app 2>"$err"
expect_line "$err" '^gpuprof-cc: work.hip: the code for spirv64-amd-amdhsa gets no counters'
run_work

echo "== a program that launches no kernel"
profiled_on_amd 0 ./app stream
expect_message 'no profile: the program launched no kernel'
