#!/bin/sh
# Thrust builds, sorts and counts.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"
set -- counts-thrust-22-frontend-O2
if has_clang 23; then set -- "$@" counts-thrust-23-ir-O2; fi
need "$@"
use_gpu
check_counts "$@"
