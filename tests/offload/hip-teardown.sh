#!/bin/sh
# Every way in which HIP lets go of device code, on both runtimes, from LD_PRELOAD alone.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need hiphost stockhip-frontend stockhip-ir
drive=$cache/hiphost/drive

# exact TITLE LAUNCHES STATUS [NAME=VALUE]... COMMAND...
exact() {
    step "ROCm $rocm, $kind: $1"
    launches=$2
    shift 2
    profiled_on_amd "$@"
    expect_silence
    expect_kind "$file" 10 "$kind"
    expect_work "$file" "$launches"
}

for rocm in 5 6; do
    has_rocm $rocm || continue
    for kind in frontend ir; do
        built=$cache/stockhip-$kind
        file=$amd_profile
        export LLVM_PROFILE_FILE=default.profraw
        use_rocm $rocm
        exact "a launch" 1 0 "$built/app" launch verify
        exact "a module loaded twice, and left loaded the second time" 3 0 "$drive" \
            load="$built/work.bundle" call call verify unload load="$built/work.co" call verify
        exact "a reset between launches" 2 0 "$built/app" launch verify reset launch verify reset
        exact "a kernel in flight at exit, on a non-blocking stream" 2 0 KFD_DELAY_MS=200 \
            "$built/app" launch stream launch
        exact "deferred loading off, with a kernel in flight" 1 0 HIP_ENABLE_DEFERRED_LOADING=0 \
            KFD_DELAY_MS=200 "$built/app" launch
        use_rocm $rocm gfx900 2
        exact "two GPUs" 3 0 "$built/app" launch verify device=1 launch launch verify
    done

    kind=frontend
    built=$cache/stockhip-$kind
    use_rocm $rocm
    exact "an image whose buffer is reused" 1 0 "$drive" load-memory="$built/work.bundle" call verify
    exact "exit on another thread" 1 7 KFD_DELAY_MS=200 "$built/app" launch exit-on-thread
    other=$cache/hiphost/other-queue.so
    exact "a kernel in flight on a queue that was not made through the hooked entry" 2 0 KFD_DELAY_MS=200 \
        HSA_TOOLS_LIB="$other" LD_PRELOAD="$kfd:$shim:$other" "$built/app" launch stream launch
    exact "quick_exit" 1 5 "$built/app" launch verify quick-exit
    exact "a plugin that is opened and closed twice" 2 0 "$drive" \
        open="$built/plugin.so" launch verify close open="$built/plugin.so" launch verify close
    exact "32 threads that load and unload" 32 0 "$drive" threads="$built/work.co"
    exact "a child that forks before it uses the GPU" 2 0 "$built/app" fork launch verify
    exact "system() after a launch" 1 0 "$built/app" launch verify system=true
    exact "a module unloaded with its kernel in flight" 1 0 KFD_DELAY_MS=200 "$drive" \
        load="$built/work.co" call unload

    # With quick_exit, since HIP's own exit handlers do not survive other threads' calls.
    step "ROCm $rocm: 32 threads load and unload while another exits"
    profiled_on_amd 5 "$built/app" launch verify race="$built/work.co" quick-exit
    calls=$(counts "$file" triple)
    if [ "$calls" -lt 200 ] || [ "$calls" -gt 3300 ]; then fail "triple ran $calls times"; fi
done
