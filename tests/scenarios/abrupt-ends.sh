#!/bin/sh
# _exit, exec and a pool's SIGTERM run no exit handlers, and still keep the counts and the status.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend
use_device
require python3

# ends STATUS STEP...
ends() {
    ends_status=$1
    shift
    rm -f "$profile"
    undisturbed "$ends_status" drive init create library="$image" launch sync "$@"
    expect_silence
    expect_launches 1
    gpuprof inspect "$profile" >"$scratch/inspected"
    expect_no_line "$scratch/inspected" unfinished
}

step "_exit, on any thread and in a signal's handler"
ends 4 _exit=4
ends 4 threads=1 [ _exit=4 ] join
ends 10 handle=10 raise=10

step "every exec function"
ends 4 "exec=exit 4"
for function in execlp execv execvp; do
    ends 4 exec_by=$function
done
for function in execle execve execvpe fexecve; do
    ends 5 exec_by=$function
done

step "after an exec that fails, counting goes on, and a loss is still a loss"
launches 3 drive init create module="$image" launch sync failed_exec launch sync failed_exec launch
run 1 gpuprof-exec --strict -o lost sh -c 'drive "$@" || true' - init create module="$image" launch sync \
    failed_exec raise=9

step "--strict is satisfied"
run 0 gpuprof-exec --strict -o . drive init create module="$image" launch sync _exit=0
expect_silence

step "_exit does not wait for a kernel that never ends"
run_seconds=30
profiled 4 GPUPROF_WAIT=1000 drive init create module="$image" launch sync linger=100000 _exit=4
expect_message running
expect_launches 1
unset run_seconds

step "Python's workers, whether they end or are terminated"
for method in spawn fork forkserver; do
    launches 3 python3 -B "$programs/hosts/workers.py" $method "$image"
    expect_equal "$(cat "$out")" "[0, 0, 0]"
    launches 3 python3 -B "$programs/hosts/workers.py" $method "$image" terminate
    expect_equal "$(cat "$out")" "[-15, -15, -15]"
done
