#!/bin/sh
# OpenMP programs that clang made without gpuprof-cc, on the CPU device and on AMD.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need stockomp-cpu-frontend stockomp-cpu-ir stockomp-amd-frontend stockomp-amd-ir
export LLVM_PROFILE_FILE=default.profraw

show() {
    llvm-profdata-22 merge --text "$@"
}

for kind in frontend ir; do
    built=$cache/stockomp-cpu-$kind

    step "CPU device, $kind"
    profiled 0 "$built/app"
    expect_silence
    expect_kind "$cpu_profile" 10 $kind
    expect_regions "$cpu_profile" 1
    expect_regions default.profraw 0

    step "CPU device, $kind: all of its devices add up"
    profiled 0 "$built/device-only" all
    expect_silence
    [ "$(cat "$out")" -gt 1 ] || fail "there is only one device"
    expect_regions "$cpu_profile" "$(cat "$out")"

    built=$cache/stockomp-amd-$kind
    for rocm in 5 6; do
        has_rocm $rocm || continue
        use_rocm $rocm

        step "ROCm $rocm, $kind: the same as libomptarget's own file"
        profiled_on_amd 0 GPUPROF_FILE=ours.profraw "$built/app"
        expect_silence
        expect_kind amdgcn-amd-amdhsa.ours.profraw 10 $kind
        expect_regions amdgcn-amd-amdhsa.ours.profraw 1
        show amdgcn-amd-amdhsa.ours.profraw >ours.txt
        show "$amd_profile" >theirs.txt
        expect_same ours.txt theirs.txt

        step "ROCm $rocm, $kind: on the device only, where libomptarget skips its teardown"
        profiled_on_amd 0 "$built/device-only"
        expect_regions "$amd_profile" 1
    done

    step "$kind: two GPUs, under the name that libomptarget overwrites for each"
    use_rocm 6 gfx900 2
    profiled_on_amd 0 "$built/app" all
    expect_equal "$(cat "$out")" 2 "the number of devices"
    expect_regions "$amd_profile" 2
done
use_rocm 6

step "merge and report leave libomptarget's file out"
unset LLVM_PROFILE_FILE
on_amd 0 $plain_names gpuprof-exec -o prof "$cache/stockomp-amd-frontend/app"
expect_equal "$(find prof -name 'amdgcn*.profraw' | wc -l)" 2 "the number of device profiles"
run 0 gpuprof merge prof -o merged.profdata
run 0 llvm-profdata-22 show --function=twice merged.profdata
expect_line "$out" 'Function count: 20$'
run 0 gpuprof report --format lcov prof -o report.info
expect_line report.info '^FNDA:20,twice$'

step "CPU device: a child counts only what it runs itself"
profiled 0 "$cache/stockomp-cpu-frontend/device-only" fork
expect_silence
expect_regions "$cpu_profile" 3

step "CPU device: under an RTLD_LOCAL plugin that is opened and closed repeatedly"
omp_cc cpu env $(for_device $frontend) -fPIC -shared "$openmp/regions.c" -o plugin.so
cc "$openmp/host.c" -ldl -o host
profiled 0 ./host ./plugin.so 3
expect_silence
expect_regions "$cpu_profile" 3

step "CPU device: the same while another plugin keeps libomptarget, and the images, loaded"
omp_cc cpu env -fPIC -shared "$openmp/regions.c" -o other.so
profiled 0 "$scratch/$((step_count - 1))/host" "$scratch/$((step_count - 1))/plugin.so" 3 ./other.so
expect_regions "$cpu_profile" 3

step "CPU device: counters on the host alone make no device file"
omp_cc cpu env -Xarch_host -fprofile-instr-generate "$openmp/regions.c" -o ../host-only
profiled 0 ../host-only
expect_message "no profile: the device code of .*host-only has no counters"
expect_files default.profraw

step "two triples in one process give two files"
clang-22 -fopenmp -fopenmp-targets="amdgcn-amd-amdhsa,$cpu_triple" -Wl,-rpath,"$llvm/lib" \
    -Xopenmp-target=amdgcn-amd-amdhsa -march=gfx900 -mcode-object-version=5 \
    $omp_bare -fprofile-update=atomic $frontend "$openmp/regions.c" -o both
profiled_on_amd 0 ./both all
expect_regions "$amd_profile" 1
expect_regions "$cpu_profile" $(($(cat "$out") - 1))
