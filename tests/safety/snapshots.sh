#!/bin/sh
# --interval, and what a program that dies leaves with and without it.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend regions
use_device
set -- drive init create module="$image"

step "without options, a program dies as it would have and leaves only the record of that"
if ! on_gpu; then
    for signal in 15 2 6 9; do
        undisturbed $((128 + signal)) env --default-signal=INT "$@" launch sync raise=$signal
        expect_files default.run
        expect_line default.run '^unsaved '
    done
fi
undisturbed 99 "$@" launch sync crash sync
undisturbed 0 "$@" launch sync crash try sync
expect_message "a kernel faulted.*--rescue"
expect_files default.run
expect_line default.run '^skipped .*a kernel faulted'

step "snapshots go on while a kernel hangs, and the last one is kept"
for signal in TERM:143 KILL:137; do
    rm -f "$profile"
    start gpuprof-exec --interval 0.05 drive init create library="$image" launch launch image=1 \
        library="$images/other.fatbin" image=0 linger=100000 sync
    eventually expect_launches 2
    kill -"${signal%:*}" $started
    finish "${signal#*:}"
    expect_silence
    expect_launches 2
    expect_mark unfinished
done

step "a library that is loaded meanwhile holds up neither the program nor the snapshots"
start env GPUPROF_WAIT=0.2 gpuprof-exec --interval 0.05 "$@" launch linger=100000 image=1 \
    library="$images/other.fatbin" say=loaded sleep=100000
eventually expect_line "$out" loaded
eventually expect_launches 1
kill $started
finish 143
expect_message "left out of snapshots"

step "through the runtime, after a device reset"
start gpuprof-exec --interval 0.05 "$regions/static.$device" lrllw
eventually expect_launches 3
kill $started
finish 143

step "a kernel fault keeps the last snapshot"
start gpuprof-exec --interval 0.05 "$@" launch await=go crash try sync
eventually expect_launches 1
touch go
finish 0
expect_line "$err" "a kernel faulted"
expect_launches 1
expect_mark unfinished

step "many snapshots count once, and the last write takes the mark off"
launches 200 GPUPROF_INTERVAL=0.002 drive init retain threads=4 [ repeat=25 [ module="$image" launch \
    sleep=2 launch unload ] ] join
expect_mark finished
launches 4 GPUPROF_INTERVAL=0.01 drive fork [ init create module="$image" launch sleep=200 launch ] \
    init create module="$image" launch sleep=100 launch wait
expect_mark finished

step "a graph capture is not disturbed"
launches 2 GPUPROF_INTERVAL=0.01 "$@" launch stream=blocking capture=0 launch sleep=300 end_capture replay

step "the thread keeps no process alive, and only those with counters have it"
# The real driver and ThreadSanitizer have threads of their own, which would.
case $device${GPUPROF_TEST_CFLAGS:-} in
gpu* | *=thread*) ;;
*) launches 1 GPUPROF_INTERVAL=100 "$@" launch pthread_exit ;;
esac
# shellcheck disable=SC2016 # The inner shell expands it.
threads='system=cat /proc/$PPID/task/*/comm'
profiled 0 GPUPROF_INTERVAL=100 "$@" sleep=200 "$threads"
expect_line "$out" '^gpuprof$'
profiled 0 GPUPROF_INTERVAL=0.01 GPUPROF_RESCUE=1 drive init create sleep=200 "$threads"
expect_no_line "$out" '^gpuprof$'
