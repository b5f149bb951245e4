#!/bin/sh
# Clang 22's device counts equal the CPU's.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"
set --
for variant in frontend-O0-g frontend-O2-sm75 frontend-O3 mcdc-O1 ir-O0 ir-O2 ir-O3-g; do
    set -- "$@" counts-flow-22-$variant
done
need "$@"
use_device
check_counts "$@"
