#!/bin/sh
# Programs that are built with AddressSanitizer or ThreadSanitizer.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive-address drive-thread images-22-frontend
use_device
export ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0 TSAN_OPTIONS=report_bugs=0

for sanitizer in address thread; do
    for route in link proc2; do
        step "$sanitizer, $route"
        run 0 gpuprof-exec -q -o . "$cache/drive-$sanitizer/drive" route=$route init create \
            threads=2 [ library="$image" launch unload ] join module="$image" launch sum
        expect_silence
        expect_equal "$(cat "$out")" "sum 80"
        expect_launches 3
    done
done
