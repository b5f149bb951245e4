#!/bin/sh
# gpuprof-exec: arguments, status, environment, and where host profiles go.
# shellcheck disable=SC2016 # Inner shells expand what is quoted.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
need sides-coverage
host=$cache/sides-coverage/host

host_runs() {
    gpuprof merge "$1" --host -o "$scratch/host.profdata"
    indexed_entry "$scratch/host.profdata" main
}

step "arguments, input and status are exact, with and without a supervisor"
for options in -- '--strict -q --'; do
    # shellcheck disable=SC2086 # Several words.
    set -- gpuprof-exec $options
    run 7 "$@" sh -c 'printf "[%s]" "$@"; cat; exit 7' sh '' 'a  b' '*' -o '$x' "'\"\\" 'é
' <<'END'
input
END
    expect_equal "$(cat "$out")" "[][a  b][*][-o][\$x]['\"\\][é
]input"
    run 127 "$@" no-such-command
    expect_message 'no-such-command: command not found'
    run 127 "$@" ./absent
    run 126 "$@" "$sources/host.cc"
    run 126 "$@" "$PWD"
    expect_equal "$(python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
        "$@" sh -c 'kill -TERM $$')" -15
done
run 0 sh -c 'echo $$; exec gpuprof-exec sh -c "echo \$\$"'
expect_equal "$(uniq "$out" | wc -l)" 1 "the number of processes"
expect_files

step "options become variables"
run 0 gpuprof-exec --divergence --kernels 'a*,b' --skip-kernels=c --libraries d --skip-libraries e \
    --interval 0.5 -v -oprof env
for setting in INSTRUMENT=1 DIVERGENCE=1 'KERNELS=a*,b' SKIP_KERNELS=c LIBRARIES=d SKIP_LIBRARIES=e \
    INTERVAL=0.5 VERBOSE=2 "DIR=$PWD/prof" FILE=default.profraw; do
    grep -qxF "GPUPROF_$setting" "$out" || fail "GPUPROF_$setting is not set"
done
expect_line "$out" '^CUPY_CACHE_IN_MEMORY=1$'
run 0 env ASAN_OPTIONS=a=1 LD_PRELOAD=libm.so.6 gpuprof-exec env
expect_no_line "$out" '^(gp_|CUPY|LLVM_PROFILE|GPUPROF_(DIR|FILE|INSTRUMENT))'
expect_line "$out" '^ASAN_OPTIONS=verify_asan_link_order=0:a=1$'
expect_line "$out" '^LD_PRELOAD=libm.so.6:/.*/libgpuprof.so$'
expect_line "$out" '^HSA_TOOLS_LIB=/.*/libgpuprof.so$'
for arguments in '' -o '--interval 0 true' '--interval 1s true' '--bogus true' '--kernels= true'; do
    # shellcheck disable=SC2086 # Several words.
    run 2 gpuprof-exec $arguments
    expect_message 'gpuprof-exec --help'
done
run 125 gpuprof-exec -o /dev/null/prof true
expect_message 'cannot create /dev/null/prof'

step "nested, it is one run"
run 0 gpuprof-exec -o prof sh -c 'env | sort >outer; gpuprof-exec -o prof sh -c "env | sort >inner"'
expect_same inner outer

step "through a link, and from prefixes that the loader cannot take"
ln -s "$build/bin/gpuprof-exec" link
for prefix in 'a b' 'c:d' '$ORIGIN'; do
    mkdir -p "$prefix/bin" "$prefix/lib"
    cp "$build/bin/gpuprof-exec" "$prefix/bin"
    cp "$shim" "$prefix/lib"
    ln -sf "$prefix/bin/gpuprof-exec" link
    run 0 env XDG_RUNTIME_DIR="$PWD" ./link cat /proc/self/maps
    expect_silence
    grep -qF "$PWD/$prefix/lib/libgpuprof.so" "$out" || fail "not preloaded from $prefix"
done
chmod 777 "gpuprof-$(id -u)"
run 125 env XDG_RUNTIME_DIR="$PWD" ./link true
expect_message 'no link to it can be kept'
rm "$prefix/lib/libgpuprof.so"
run 125 ./link true
expect_message 'libgpuprof.so is not in'

step "a program with AddressSanitizer runs"
echo 'int main() {}' | clang++-22 -fsanitize=address -shared-libasan -x c++ - -o asan \
    -Wl,-rpath,"$(dirname "$(clang++-22 -print-file-name="libclang_rt.asan-$(uname -m).so")")"
run 0 env ASAN_OPTIONS=detect_leaks=0 gpuprof-exec ./asan

step "host profiles add up within a run, and replace those of the run before"
export XDG_RUNTIME_DIR="$PWD"
for folder in prof '50% of é'; do
    run 0 gpuprof-exec -o "$folder" sh -c 'cd /; for i in 1 2 3 4; do "$0" & done; wait' "$host"
    expect_equal "$(host_runs "$folder")" 4
    touch "$folder/notes"
    run 0 gpuprof-exec -o "$folder" "$host"
    expect_equal "$(host_runs "$folder")" 1
    [ -f "$folder/notes" ] || fail "a file of the user's was removed"
done

step "the ranks of a job are one run"
for job in 1 1 2 2 2; do
    run 0 env PMIX_NAMESPACE=job$job gpuprof-exec -o prof "$host"
done
expect_equal "$(host_runs prof)" 3
for job_step in 0 1 1; do
    run 0 env SLURM_JOB_ID=9 SLURM_STEP_ID=$job_step gpuprof-exec -o prof "$host"
done
expect_equal "$(host_runs prof)" 2

step "the user's own name is kept"
run 0 env LLVM_PROFILE_FILE=/elsewhere/mine.profraw gpuprof-exec -o prof sh -c '"$0"; env' "$host"
expect_files prof/mine.profraw
expect_no_line "$out" '^GPUPROF_FILE'

step "--strict"
# strict STATUS LINES: as if the run's processes had reported these.
strict() {
    run "$1" gpuprof-exec --strict -o prof sh -c 'printf "$0" >>"$GPUPROF_STATUS"' "$2"
}
strict 0 'begin 1\nwrote a\nend 1\n'
expect_silence
strict 1 ''
expect_message 'no device profile was written'
strict 1 'begin 1\nbegin 2\nwrote a\nend 1\n'
expect_message '1 process with device counters did not save them'
strict 1 'begin 1\npartial a kernel hung\npartial a kernel hung\nwrote a\nend 1\n'
expect_message 'partial: a kernel hung'
run 0 gpuprof-exec --strict gpuprof-exec --strict sh -c 'echo wrote a >>"$GPUPROF_STATUS"'
run 9 gpuprof-exec --strict sh -c 'trap "exit 9" TERM; kill -TERM $PPID; while :; do sleep 0.1; done'
expect_files
