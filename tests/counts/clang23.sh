#!/bin/sh
# Clang 23's device counts equal the CPU's.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"
set --
for variant in frontend-O2-g mcdc-O0 mcdc-O3 ir-O1 ir-O2; do
    set -- "$@" counts-flow-23-$variant
done
need "$@"
use_device
check_counts "$@"
