#!/bin/sh
# The time limit under which `run` starts every command of the shell tests.
# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
require eu-stack pgrep ps

step "a command that ends in time keeps its input, its output and its status"
echo words | run 3 sh -c 'cat; exit 3'
expect_equal "$(cat "$out")" words
[ ! -e "$scratch/stuck" ] || fail "threads were shown"

step "one that does not is ended with its children, and the log shows where they were"
if (run_seconds=3 run 0 sh -c 'sleep 1000 & echo $! >child; wait') 2>log; then
    fail "the command was not ended"
fi
expect_line log '^FAIL: status 124, not 0'
expect_line log "^ *$(cat child) .* sleep 1000\$"
eventually has_ended "$(cat child)"
! grep -q 'not permitted' log || skip "run it as root: this user may not trace processes"
expect_line log '^#0 .*nanosleep'
