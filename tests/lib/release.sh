# shellcheck shell=sh disable=SC2154
# For the tests of what releases built and wrote, after test.sh or a library that includes it.
# A release's folder has sources/ and programs/, and for each case profiles/CASE/ and counts/CASE.
# When tests/release/add sets GPUPROF_TEST_RECORD, the tests make those two in place of comparing.

recording=${GPUPROF_TEST_RECORD:-}
[ -z "$recording" ] || PATH=$GPUPROF_TEST_RECORD_WITH:$PATH

releases() {
    [ -z "$recording" ] || { basename "$recording" && return; }
    for release in "$top"/tests/release/*/programs; do
        [ ! -d "$release" ] || basename "${release%/programs}"
    done
}
[ -n "$(releases)" ] || fail "there are no fixtures"

# raw_counts FOLDER: the records of its profiles, by a reader that is not gpuprof's.
raw_counts() {
    for raw_file in "$1"/*.profraw; do
        profdump "$raw_file" >"$scratch/dump" || fail "$raw_file is not a sound profile"
        sed 's/^/raw /' "$scratch/dump" | sort
    done
}

# read_counts FOLDER: what gpuprof merge makes of it, and gpuprof report if it has a mapping.
read_counts() {
    run 0 gpuprof merge "$1" -o "$scratch/merged.profdata"
    llvm-profdata-22 merge --text "$scratch/merged.profdata" -o "$scratch/merged.txt"
    sed -n 's/^:/merged kind /p' "$scratch/merged.txt"
    grep -v '^[#:]' "$scratch/merged.txt" | awk -v RS= '{ $1 = $1; print "merged", $0 }' | sort
    [ -n "$(find "$1" -name '*.mapping.o')" ] || return 0
    run 0 gpuprof report --device --format lcov "$1"
    grep -E '^(SF|FNDA|DA|BRDA):' "$out"
    grep -q '^gpuprof\.warps:' "$scratch/dump" || return 0
    run 0 gpuprof report --divergence --remap /sources="$fixtures/sources" "$1"
    expect_line "$out" 'release\.cu:'
    awk 'sub(/.*release\.cu:/, "", $5) { print "divergence", $5, $1, $2, $3, $4 }' "$out" | sort
}

# recorded_counts CASE: without the lines that corrections/CASE lists, which the release had wrong.
recorded_counts() {
    if [ -f "$fixtures/corrections/$1" ]; then
        grep -vxFf "$fixtures/corrections/$1" "$fixtures/counts/$1"
    else
        cat "$fixtures/counts/$1"
    fi
}

# expect_recorded FILE CASE PATTERN: the file has the case's recorded counts that match.
expect_recorded() {
    recorded_counts "$2" | grep -E "$3" >"$scratch/recorded" || fail "no counts are recorded for $2"
    grep -E "$3" "$1" >"$scratch/compared" || true
    expect_same "$scratch/compared" "$scratch/recorded"
}

# expect_collected CASE [PATTERN]: the folder prof has the counts that the release collected. A GPU
# machine has no LLVM, so a pack compares only the raw ones.
expect_collected() {
    raw_counts prof >counts
    if [ "${GPUPROF_TEST_PACK:-}" = run ]; then
        expect_recorded counts "$1" '^raw '
        return
    fi
    read_counts prof >>counts
    if [ -n "$recording" ] && [ ! -e "$fixtures/counts/$1" ]; then
        mkdir -p "$fixtures/counts" "$fixtures/profiles"
        cp counts "$fixtures/counts/$1"
        cp -R prof "$fixtures/profiles/$1"
    fi
    expect_recorded counts "$1" "${2:-.}"
}
