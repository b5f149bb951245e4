#!/bin/sh
# Another tool that interposes on the driver, before and after the library.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive hosts images-22-frontend
use_device

for tool in next-tool:link dlsym-tool:dlsym; do
    other=$cache/hosts/${tool%:*}.so
    set -- drive route="${tool#*:}" sleep=7 init create module="$image" launch sum unload
    run 0 env LD_PRELOAD="$other" "$@"
    expect_line "$out" "tool: load"
    mv "$out" "$out.alone"
    for library in "$shim" "$build/tests/scenarios/libgpuprof-O0.so"; do
        for preloads in "$library:$other" "$other:$library"; do
            step "$preloads"
            run 0 env LD_PRELOAD="$preloads" "$@"
            expect_same "$out" "$out.alone"
            expect_silence
            expect_launches 1
        done
    done
done
