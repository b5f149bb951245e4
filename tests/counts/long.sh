#!/bin/sh
# More than 2^32 rounds of one loop in one thread.
# shellcheck source=tests/lib/counts.sh
. "${0%/*}/../lib/counts.sh"
need counts-long-22-frontend-O1
use_gpu
check_counts counts-long-22-frontend-O1
expect_line counts " $(((1 << 32) + 12345 + 780 - 5))$"
