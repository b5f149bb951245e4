#!/bin/sh
# ROCr without HIP, its failures, and what the library may ask of it.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need hiphost stockhip-frontend stockhip-plain
built=$cache/stockhip-frontend
direct=$cache/hiphost/direct
spy=$cache/hiphost/spy.so

for rocm in 5 6; do
    has_rocm $rocm || continue
    use_rocm $rocm

    for variant in destroy leave old single; do
        step "ROCm $rocm: the runtime starts three times ($variant)"
        profiled_on_amd 0 "$direct" "$built/work.co" 3 2 $variant
        expect_silence
        expect_work "$amd_profile" 6
    done

    step "ROCm $rocm: a queue that cannot be waited for"
    profiled_on_amd 0 "$direct" "$built/work.co" 1 1 single-kept
    expect_line "$err" 'counts may be partial: .*HSA_QUEUE_TYPE_SINGLE'
    run 0 gpuprof report .
    expect_line "$out" '^Unfinished: '

    step "ROCm $rocm: shut down with a kernel in flight"
    profiled_on_amd 0 KFD_DELAY_MS=200 "$direct" "$built/work.co" 1 1 nowait
    expect_work "$amd_profile" 1

    step "ROCm $rocm: code that is never frozen holds no counts"
    profiled_on_amd 0 "$direct" "$built/work.co" 1 1 unfrozen
    expect_message "no profile: .* never saw it on a device"
    expect_files

    step "ROCm $rocm: named twice in HSA_TOOLS_LIB, after another tool, and not preloaded"
    on_amd 0 HSA_TOOLS_LIB="$spy $shim $shim" SPY_LOG="$scratch/calls$rocm" "$built/app" launch verify
    expect_silence
    expect_work "$amd_profile" 1
    copies=$(grep -c copy "$scratch/calls$rocm")
    [ "$copies" -le 6 ] || fail "$copies copies for one image"

    step "ROCm $rocm: under gpuprof-exec"
    on_amd 0 gpuprof-exec --strict -o prof "$built/app" launch verify
    expect_work "prof/$amd_profile" 1
done
use_rocm 5

step "a program without counters is told so"
profiled_on_amd 0 "$cache/stockhip-plain/app" launch verify
expect_message "no profile: the device code of .*app has no counters"
expect_files

step "a runtime that passes the library over"
profiled_on_amd 0 HSA_TOOLS_LIB=/missing/libgpuprof.so "$built/app" launch verify
expect_line "$err" "^gpuprof: skipped ROCr: it did not load gpuprof as a tool"

step "a process that never starts ROCr keeps its environment, and finds no hsa_init"
profiled 0 env
expect_no_line "$out" '^HSA_'
profiled 0 python3 -c 'import ctypes; assert not hasattr(ctypes.CDLL(None), "hsa_init")'

step "each of the library's calls fails in turn"
profiled_on_amd 0 HSA_TOOLS_LIB="$spy" SPY_LOG="$scratch/calls" "$direct" "$built/work.co" 1 1 leave
expect_line "$scratch/calls" copy
number=0
while read -r call; do
    number=$((number + 1))
    rm -f ./*
    profiled_on_amd 0 HSA_TOOLS_LIB="$spy" SPY_FAIL=$number "$direct" "$built/work.co" 1 1 leave
    echo "$number $call: $(cat "$err")"
    if [ -e "$amd_profile" ]; then expect_work "$amd_profile" 1; else expect_message "skipped .* failed"; fi
done <"$scratch/calls"

step "a failed read keeps what other loads counted"
profiled_on_amd 0 HSA_TOOLS_LIB="$spy" SPY_FAIL="$number" "$direct" "$built/work.co" 1 3
expect_message "skipped .*work.co: hsa_memory_copy failed"
expect_work "$amd_profile" 2

step "a kernel that never ends"
profiled_on_amd 0 GPUPROF_WAIT=0.2 "$built/app" launch verify hang
expect_message "a kernel is still running"
expect_work "$amd_profile" 1

step "a kernel that never ends, and leaves no room for a copy"
profiled_on_amd 0 GPUPROF_WAIT=0.2 HSA_TOOLS_LIB="$spy" SPY_HANG=1 "$built/app" hang
expect_line "$err" "skipped .*app: a kernel that has not ended"
expect_files default.run
expect_line default.run '^skipped .*app: a kernel that has not ended'

step "10,000 loads of one code object"
run_seconds=600
profiled_on_amd 0 "$direct" "$built/work.co" 1 1000
size=$(wc -c <"$amd_profile") used=$(cat "$out")
profiled_on_amd 0 "$direct" "$built/work.co" 1 10000
expect_work "$amd_profile" 10000
expect_equal "$(wc -c <"$amd_profile")" "$size" "the file's size"
# ROCr's own list of executables takes up to 16 bytes for each.
[ $(($(cat "$out") - used)) -lt 200000 ] || fail "memory in use grew from $used to $(cat "$out")"
