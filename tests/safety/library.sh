#!/bin/sh
# The library's exact exports, and its one dependency.
# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
require nm readelf

step "exports"
absent='^$'
grep -q 'define HAVE_CUDA ' "$build/config.h" || absent="$absent|^cu|^nvrtc|^__nvJitLink"
grep -q 'define HAVE_HSA ' "$build/config.h" || absent="$absent|^hsa|^HSA|^On"
grep -vE "$absent" "$top/tests/safety/exports" >wanted
nm -D --defined-only "$shim" | cut -d' ' -f3 | sort >exported
expect_same exported wanted

step "a weak reference does not make a runtime look present"
cc -fPIC "$top/tests/programs/cuda/hosts/weak.c" -o weak
profiled 0 ./weak

# Before 2.34, glibc came in several files.
step "it needs only libc"
expect_equal "$(readelf -d "$shim" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE '^(ld-linux|libdl|libpthread)')" libc.so.6

