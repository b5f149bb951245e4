# shellcheck shell=sh disable=SC2034,SC2086
# For tests of programs that end badly: . "${0%/*}/../lib/safety.sh"

# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"

trouble=$cache/trouble/trouble.so
regions=$cache/regions
# shellcheck disable=SC3045 # Every shell that runs on Linux has it.
ulimit -c 0

build_trouble() {
    cc -O1 -D_GNU_SOURCE -Wall -Wextra -Werror -shared -fPIC "$programs/hosts/trouble.c" -ldl \
        -o trouble.so
}

build_regions() {
    set -- -I"$top/include" "$programs/regions.cu"
    # shellcheck disable=SC2046
    cuda_cc 22 -O2 $(only_for device mcdc) -c "$@" -o app.o
    c++ ${GPUPROF_TEST_CFLAGS:-} app.o $cudart -o shared
    c++ app.o "$cuda/lib64/libcudart_static.a" -ldl -lrt -pthread -o static.gpu
    cp shared static.standin
    "$cuda/bin/nvcc" -arch="$architectures" -lineinfo -c "$@" -o app.o
    c++ ${GPUPROF_TEST_CFLAGS:-} app.o $cudart -o plain
    rm app.o
}

# The line that a shell adds when a command dies of a signal is not the command's.
own_messages() {
    grep '^gpuprof' "$err" >"$err.own" || true
    mv "$err.own" "$err"
}

# expect_mark finished|unfinished [PROFILE]
expect_mark() {
    gpuprof inspect "${2:-$profile}" >"$scratch/inspected"
    if grep -q ', unfinished' "$scratch/inspected"; then mark=unfinished; else mark=finished; fi
    expect_equal $mark "$1" "the mark of ${2:-$profile}"
}

# start COMMAND...: in the background, as $started. Signals get their default actions: such a
# command would ignore SIGINT, and under nohup SIGHUP.
start() {
    env --default-signal "$@" >"$out" 2>"$err" &
    started=$!
}

# finish STATUS: the started command ends with it.
finish() {
    finish_status=0
    wait $started || finish_status=$?
    expect_equal $finish_status "$1" "the status (with '$(cat "$err")')"
}
