#!/bin/sh
# The library's exact exports, its one dependency, and the direction of includes.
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

step "includes run one way"
# Each folder, and the others that it may include.
cat >allowed <<'END'
base
profile base devlib
image base devlib profile
ptx base devlib profile
core base devlib profile image ptx
cuda base devlib profile image ptx core
hsa base devlib profile image ptx core
omphost base devlib profile image ptx core
preload base core cuda hsa omphost
cc base devlib profile image ptx
cli base devlib profile image ptx
END
(cd "$top/src" && grep -rE '^#include "[^"]*/' --include='*.[chS]' .) >includes
[ "$(wc -l <includes)" -gt 100 ] || fail "the includes were not found"
awk -F'[/" ]' 'NR == FNR { for (i = 1; i <= NF; i++) may[$1, $i]; next }
    { split($0, quoted, "\""); split(quoted[2], to, "/") }
    !(($2, to[1]) in may) { print; wrong = 1 }
    END { exit wrong }' allowed includes || fail "these includes run the wrong way"
