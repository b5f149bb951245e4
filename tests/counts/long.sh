#!/bin/sh
# More than 2^32 rounds of one loop in one thread.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"
need counts-long-22-frontend-O2
use_gpu
run_seconds=360 # The kernel takes a minute when it has the GPU to itself.
check_counts counts-long-22-frontend-O2
expect_line counts " $((4 * ((1 << 30) + 4 + 780 - 5)))$"
