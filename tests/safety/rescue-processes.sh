#!/bin/sh
# --rescue: signals, statuses, several processes, and a death at every step of a write.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend trouble
use_standin
set -- drive init create module="$image"

step "signals are passed on, and the supervisor dies as the program did"
for signal in TERM:143 INT:130 HUP:129 USR1:138; do
    rm -f "$profile"
    start gpuprof-exec --rescue "$@" launch sync say="$signal" sleep=60000
    eventually expect_line "$out" "$signal"
    kill -"${signal%:*}" $started
    finish "${signal#*:}"
    expect_launches 1
done
run 0 python3 -c 'import subprocess, sys; sys.exit(subprocess.run(sys.argv[1:]).returncode != -11)' \
    gpuprof-exec --rescue "$@" raise=11
run 7 gpuprof-exec --rescue sh -c 'exit 7'
expect_silence
expect_equal "$(echo in | gpuprof-exec --rescue cat)" in

step "the program does not outlive a killed supervisor"
# shellcheck disable=SC2016 # The inner shell expands it.
start gpuprof-exec --rescue sh -c 'echo $$; exec sleep 100'
eventually test -s "$out"
kill -KILL $started
finish 137
eventually has_ended "$(cat "$out")"

step "several processes and devices, some of which end well"
STANDIN_DEVICES=2 run 0 gpuprof-exec --rescue -q drive \
    fork [ init create module="$image" launch ] \
    system="drive init library=$image create=0 launch sync create=1 launch sync raise=9 2>&-; true" \
    fork [ init create module="$image" launch launch sync close=3 \
    exec="drive init create module=$image launch launch launch" ] wait
expect_silence
expect_launches 8

step "a file for each process, by the process's own settings"
run 137 gpuprof-exec --rescue env GPUPROF_FILE='sub/%q{RANK}.profraw' RANK=3 "$@" launch sync raise=9
expect_launches 1 sub/nvptx64-nvidia-cuda.3.profraw

step "a context that starts unseen, with counts from before the first launch that is seen"
run 137 gpuprof-exec --rescue drive init library="$image" route=unseen retain route=dlsym launch sync raise=9
expect_launches 1
run 0 gpuprof-exec --rescue drive init library="$image" route=unseen retain launch sync route=dlsym launch launch
expect_launches 3

step "threads that load and launch at once"
run 137 gpuprof-exec --rescue --interval 0.01 drive init create \
    threads=8 [ repeat=10 [ library="$image" launch unload ] ] join sync raise=9
expect_launches 80

step "3,000 loads share one slot"
run 137 gpuprof-exec --rescue drive init create repeat=10 [ repeat=300 [ module="$image" launch unload ] usage ] raise=9
expect_launches 3000
awk '{ memory[NR] = $2 } END { exit !(memory[10] <= 1.1 * memory[2] + 64) }' "$out" || fail "memory grew: $(cat "$out")"

step "a death at any step of a write counts nothing twice, and loses nothing"
n=0 status=137
while [ $status != 0 ]; do
    n=$((n + 1)) status=0
    rm -f "$profile"
    gpuprof-exec --rescue env LD_PRELOAD="$trouble:$shim" KILL_AT=$n "$@" launch sync say=1 dump \
        launch launch sync say=3 >"$out" 2>"$err" || status=$?
    launched=$(tail -n 1 "$out")
    [ -z "$launched" ] || expect_launches "$launched"
    if [ "$launched" = 3 ] && [ -e default.run ]; then # Killed when only the record was left to change.
        expect_mark finished
        continue
    fi
    [ -z "$launched" ] || expect_files "$profile" "$mapping"
done
[ $n -gt 20 ] || fail "a write has only $n steps"
expect_files "$profile" "$mapping"

step "the supervisor saves what the program could not write"
run 0 gpuprof-exec --rescue env LD_PRELOAD="$trouble:$shim" DISK_FULL=1 "$@" launch
expect_launches 1

step "without locks, the remainder gets a file of its own"
run 137 env LD_PRELOAD="$trouble" NO_LOCKS=1 gpuprof-exec --rescue "$@" launch dump launch launch sync raise=9
expect_launches 2 ./*.rescued-*.profraw
rm ./*.rescued-*
expect_launches 1 ./*.profraw

step "each driver call that --rescue adds may fail"
for call in cuMemGetAllocationGranularity cuMemCreate cuMemAddressReserve cuMemMap cuMemSetAccess \
    cuMemsetD8Async cuDeviceGetUuid_v2 cuMemExportToShareableHandle cuMemcpyHtoDAsync_v2; do
    rm -f "$profile"
    run 143 gpuprof-exec --rescue env STANDIN_FAIL_AT=1 STANDIN_FAIL_CALLS=$call "$@" launch sync raise=15
    expect_line "$err" 'only through SIGTERM and SIGINT'
    expect_launches 1
done

step "without a supervisor, SIGTERM and SIGINT still save the counts"
for signal in 15 2; do
    rm -f "$profile"
    profiled $((128 + signal)) GPUPROF_RESCUE=1 env --default-signal=INT "$@" launch sync raise=$signal say=survived
    own_messages
    expect_message "no supervisor answers"
    expect_equal "$(cat "$out")" ''
    expect_launches 1
    expect_mark unfinished
done
profiled 0 GPUPROF_RESCUE=1 env --ignore-signal=TERM "$@" launch raise=15 launch
expect_launches 2
