#!/bin/sh
# The library's exact exports, and its one dependency.
# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
require nm readelf

step "exports"
absent='^$'
grep -q 'define HAVE_CUDA ' "$build/config.h" || absent="$absent|^cu|^nvrtc"
grep -q 'define HAVE_HSA ' "$build/config.h" || absent="$absent|^hsa|^HSA|^On"
grep -vE "$absent" "$top/tests/safety/exports" >wanted
nm -D --defined-only "$shim" | cut -d' ' -f3 | sort >exported
expect_same exported wanted

step "it needs only libc"
expect_equal "$(readelf -d "$shim" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -v '^ld-linux')" libc.so.6

