#!/bin/sh
# --rescue and --interval on AMD and on the CPU device, where only a live process can read counters.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"
need hiphost stockhip-frontend stockomp-cpu-frontend
app=$cache/stockhip-frontend/app
export LLVM_PROFILE_FILE=default.profraw

step "CPU device, SIGTERM"
run 143 gpuprof-exec --rescue "$cache/stockomp-cpu-frontend/device-only" terminate
expect_regions "$cpu_profile" 1

for rocm in 5 6; do
    has_rocm $rocm || continue
    use_rocm $rocm
    for signal in 15 2; do
        step "ROCm $rocm, signal $signal"
        on_amd $((128 + signal)) env --default-signal=INT gpuprof-exec --rescue "$app" launch verify raise=$signal
        expect_work "$amd_profile" 1
        gpuprof inspect "$amd_profile" >inspected
        expect_line inspected unfinished
    done

    step "ROCm $rocm, SIGKILL after a snapshot"
    on_amd 137 gpuprof-exec --interval 0.05 "$app" launch verify \
        system="until profdump $amd_profile 2>&1 | grep -q '^triple [0-9a-f]* 100\$'; do sleep 0.1; done; sleep 1" raise=9
    expect_work "$amd_profile" 1
done
