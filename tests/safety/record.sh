#!/bin/sh
# The record of a run: what the library and gpuprof-exec put into it, and take out again.
# shellcheck disable=SC2016 # Inner shells expand what is quoted.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
# shellcheck source=tests/lib/llvm-layouts.sh
. "$top/tests/lib/llvm-layouts.sh"
need drive images-22-frontend
use_device
set -- init create module="$image" launch sync
symbols_ptx 99 >"$scratch/future.ptx"

# expect_facts RECORD [WORD]...: its lines after the first start with these words.
expect_facts() {
    facts_file=$1
    shift
    expect_line "$facts_file" '^gpuprof-run 1 '
    expect_equal "$(sed '1d; s/ .*//' "$facts_file" | sort | xargs)" "$*" "the facts in $facts_file"
}

step "a crash leaves the process and the earlier profile in it, and a clean run removes it"
profiled 0 drive "$@"
expect_files "$profile" "$mapping"
profiled 134 sh -c 'echo $$; exec "$@"' - drive "$@" launch raise=6
pid=$(cat "$out")
expect_facts default.run earlier unsaved
expect_launches 1
run 0 gpuprof inspect default.run
expect_line "$out" "Unsaved: process $pid \(drive\) on $(uname -n) "
expect_line "$out" "Earlier run: .*$profile"
run 0 gpuprof inspect "$profile"
expect_line "$out" 'Earlier run: the last run did not replace this profile'
profiled 0 drive "$@" launch
expect_launches 2
expect_files "$profile" "$mapping"

step "a run that loads nothing"
run 0 gpuprof-exec -o prof true
expect_files
run 0 gpuprof-exec -o prof drive "$@"
run 0 gpuprof-exec -o prof true
expect_silence
expect_facts prof/default.run earlier

step "one process of several is killed"
run 0 gpuprof-exec drive fork [ "$@" ] wait fork [ "$@" raise=9 ] try wait fork [ "$@" ] wait
expect_launches 2
expect_facts default.run unsaved

step "a skipped image is named once, however many processes skip it"
run 0 gpuprof-exec -q drive repeat=2 [ fork [ "$@" module_file="$scratch/future.ptx" ] ] wait
expect_facts default.run skipped
expect_line default.run '^skipped .*future.ptx.*version 99'

step "a kernel that still runs"
run 0 env GPUPROF_WAIT=0.1 gpuprof-exec drive "$@" linger=1500
expect_line default.run '^approximate a kernel was still running'

step "a kernel fault, which --rescue makes good"
run 0 gpuprof-exec drive "$@" try crash try sync
expect_line default.run '^skipped .*a kernel faulted'
run 0 gpuprof-exec --rescue sh -c 'drive "$@" && cat default.run' - "$@" try crash try sync
expect_line "$out" '^unread .* drive$'
expect_launches 1
expect_files "$profile" "$mapping"

step "the process that a later run finds still running stays in it"
start env LD_PRELOAD="$shim" drive "$@" say=up await=never
eventually expect_line "$out" up
profiled 0 drive "$@"
kill -KILL $started
finish 137
expect_launches 1
expect_facts default.run unsaved
