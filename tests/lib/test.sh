# shellcheck shell=sh disable=SC2034
# The library of the shell tests: . "${0%/*}/../lib/test.sh"
# It sets the variables below, puts the build's programs on PATH and moves to an empty folder,
# which is kept if the test fails. A test fails at the first command that does.
set -eu

top=$(cd "${0%/*}" && until [ -f tests/lib/test.sh ]; do cd ..; done && pwd)
build=${GPUPROF_TEST_BUILD:-$PWD}
cache=$build/tests/cache
shim=$build/lib/libgpuprof.so
test_name=$(basename "$0" .sh)
PATH=$build/bin:$build/tests/tools:$PATH
export LC_ALL=C

# shellcheck source=scripts/missing.sh
. "$top/scripts/missing.sh"
# A pack runs where nothing was configured, and has all that it needs.
# shellcheck source=tests/lib/config.sh.in
[ "${GPUPROF_TEST_PACK:-}" = run ] || . "$build/tests/config.sh"

for variable in $(env | sed -n '/^GPUPROF_TEST_/d; s/^\(GPUPROF_[A-Z_]*\)=.*/\1/p'); do
    unset "$variable"
done
unset LLVM_PROFILE_FILE PMIX_NAMESPACE OMPI_MCA_ess_base_jobid SLURM_JOB_ID MAKEFLAGS MAKELEVEL

scratch=$(mktemp -d "${TMPDIR:-/tmp}/gpuprof-$test_name.XXXXXX")
cd "$scratch"
trap 'case $? in 0 | 77) cd / && rm -rf "$scratch" ;; *) echo "files kept in $scratch" ;; esac' EXIT

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# shellcheck source=tests/lib/skip.sh
. "$top/tests/lib/skip.sh"

# step TITLE: starts the next case, in a new empty folder.
step() {
    echo "== $*"
    step_count=$((${step_count:-0} + 1))
    mkdir "$scratch/$step_count"
    cd "$scratch/$step_count"
}

# run STATUS COMMAND...: runs the command, which must end with STATUS, and keeps what it printed
# in the files $out and $err. These lie outside the case's folder.
out=$scratch/stdout
err=$scratch/stderr
run() {
    run_wanted=$1
    shift
    run_status=0
    "$top/tests/lib/time-limit" "${run_seconds:-120}" "$scratch/stuck" "$@" >"$out" 2>"$err" || run_status=$?
    [ "$run_status" != "$run_wanted" ] || return 0
    tail -n 40 "$out" "$err" >&2
    [ ! -e "$scratch/stuck" ] || cat "$scratch/stuck" >&2
    fail "status $run_status, not $run_wanted: $*"
}

# profiled STATUS [NAME=VALUE]... COMMAND...: as run, with the library preloaded.
profiled() {
    profiled_status=$1
    shift
    run "$profiled_status" env LD_PRELOAD="$shim" "$@"
}

# eventually COMMAND...: it succeeds within a minute.
eventually() {
    eventually_tries=0
    until ("$@") >"$scratch/eventually" 2>&1; do
        [ $((eventually_tries += 1)) -lt 600 ] || fail "never true: $*: $(cat "$scratch/eventually")"
        sleep 0.1
    done
}

# has_ended PID: a process that nobody has waited for yet counts as ended.
has_ended() {
    ! grep -qs '^State:.[RS]' "/proc/$1/status"
}

# expect_equal ACTUAL WANTED [WHAT]
expect_equal() {
    [ "$1" = "$2" ] || fail "${3:-the value} is '$1', not '$2'"
}

# expect_same ACTUAL-FILE WANTED-FILE
expect_same() {
    diff -u "$2" "$1" >&2 || fail "$1 differs from $2"
}

# expect_line FILE PATTERN: some line matches the extended regular expression.
expect_line() {
    grep -qE -- "$2" "$1" || { head -n 40 "$1" >&2 && fail "no line of $1 matches: $2"; }
}

expect_no_line() {
    [ -f "$1" ] || fail "$1 is missing"
    ! grep -E -- "$2" "$1" >&2 || fail "a line of $1 matches: $2"
}

expect_silence() {
    [ ! -s "$err" ] || fail "unexpected messages: $(cat "$err")"
}

# expect_message PATTERN: standard error was one line of gpuprof's, which matches.
expect_message() {
    [ "$(wc -l <"$err")" = 1 ] || fail "wanted one line matching '$1', got: $(cat "$err")"
    expect_line "$err" "^gpuprof[a-z-]*: .*$1"
}

# expect_files [PATH]...: exactly these files lie below the current folder, hidden ones included.
expect_files() {
    expect_equal "$(find . ! -type d | cut -c3- | sort)" \
        "$(for expected; do echo "$expected"; done | sort)" "the list of files"
}

# counts PROFILE NAME: the function's counters, a line for each record that it has.
counts() {
    profdump "$1" >"$scratch/dump" || fail "$1 is not a sound profile"
    awk -v name="$2" '$1 == name { sub(/^[^ ]+ [^ ]+ /, ""); print }' "$scratch/dump"
}

# expect_counts PROFILE NAME COUNT...: the function has one record, with these counters.
expect_counts() {
    counted_file=$1 counted_name=$2
    shift 2
    expect_equal "$(counts "$counted_file" "$counted_name")" "$*" "$counted_name in $counted_file"
}

# expect_kind PROFILE VERSION ir|frontend
expect_kind() {
    expect_equal "$(profdump "$1" | grep '^#')" "# version $2 $3" "the kind of $1"
}

# need RECIPE[-ARGUMENT]...: has $cache/RECIPE[-ARGUMENT]... built, once for all tests, by calling
# build_RECIPE ARGUMENT... in that folder. A change to gpuprof-cc or the programs builds it anew.
need() {
    for needed; do
        if [ "${GPUPROF_TEST_PACK:-}" = run ]; then
            [ -d "$cache/$needed" ] || fail "$needed is not in the pack"
            continue
        fi
        mkdir -p "$cache"
        (
            flock 9
            [ ! -f "$cache/$needed.done" ] ||
                [ -n "$(find "$build/bin/gpuprof-cc" "$top/tests/programs" "$top/tests/lib" \
                    -type f -newer "$cache/$needed.done" 2>/dev/null)" ] || exit 0
            rm -rf "${cache:?}/$needed" "$cache/$needed.done"
            mkdir "$cache/$needed"
            cd "$cache/$needed"
            # shellcheck disable=SC2046 # Each part of the name is a word.
            set -- $(echo "build_$needed" | tr - ' ')
            ("$@") # A recipe may need others, which would change $needed.
            touch "$cache/$needed.done"
        ) 9>"$cache/$needed.lock"
        [ "${GPUPROF_TEST_PACK:-}" != prepare ] || echo "$needed" >>"$GPUPROF_TEST_PACK_LIST"
    done
}
