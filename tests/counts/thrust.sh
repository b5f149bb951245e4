#!/bin/sh
# Thrust builds, sorts and counts.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"
need counts-thrust-22-frontend-O2 counts-thrust-23-ir-O2
use_gpu
check_counts counts-thrust-22-frontend-O2 counts-thrust-23-ir-O2
