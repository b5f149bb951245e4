#!/bin/sh
# What report and merge make of the record of a run.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
# shellcheck source=tests/lib/llvm-layouts.sh
. "$top/tests/lib/llvm-layouts.sh"
require lcov genhtml

build_stale() {
    # shellcheck disable=SC2086 # Several words.
    cuda_cc 22 $coverage "$sources/stale.cu" $cudart -o app
}

need drive images-22-frontend stale
use_standin
# shellcheck disable=SC3045 # Every shell that runs on Linux has it.
ulimit -c 0
app=$cache/stale/app
set -- init create module="$image" launch sync

for case in 'abort 134' 'cpu 0'; do
    step "the counts of the run before do not pass for those of a run with '${case% *}'"
    run 0 gpuprof-exec -o prof "$app"
    run 0 gpuprof report prof --device --fail-under 100
    expect_silence
    run "${case#* }" gpuprof-exec -o prof "$app" "${case% *}"
    for paths in prof "prof/$profile" "$(echo prof/*.profraw prof/*.run)"; do
        # shellcheck disable=SC2086 # Several words.
        gpuprof report $paths --device --fail-under 1 >"$out" 2>"$err" && fail "the gate passed"
        expect_line "$err" "$profile is from an earlier run, and is left out; --earlier-runs"
        expect_no_line "$out" '[1-9][0-9.]*%'
    done
    run 1 gpuprof merge prof -o merged
    expect_line "$err" 'left out'
    run 0 gpuprof report prof --device --earlier-runs -f lcov
    expect_equal "$(line_count "$out" "$sources/stale.cu" 6)" 100 "the earlier count"
    expect_line "$out" '^# gpuprof: Earlier run: .* is included'
    run 0 gpuprof merge prof --earlier-runs -o merged
    expect_equal "$(indexed_entry merged _Z5storePi)" 100
done

echo "== the host's lines alone do not pass the gate, unless they are asked for"
run 3 gpuprof report prof "$app" --fail-under 1
expect_line "$err" 'this run has no device counts'
run 0 gpuprof report prof "$app" --host --fail-under 1
expect_silence

echo "== a copy of the profile is not the run's"
mkdir prof/kept
cp "prof/$profile" "prof/$mapping" prof/kept
run 0 gpuprof report prof --device -f lcov
expect_equal "$(line_count "$out" "$sources/stale.cu" 6)" 100 "the count"

step "a first run that crashes"
run 137 gpuprof-exec -o prof drive "$@" raise=9
run 1 gpuprof report prof
expect_line "$err" 'process [0-9]+ \(drive\) on .* has not saved its last device counts'

step "every format shows the record"
odd="$PWD/<b>\"odd\\.ptx"
symbols_ptx 99 >"$odd"
run 0 gpuprof-exec -q -o prof drive fork [ "$@" raise=9 ] try wait "$@" module_file="$odd"
run 0 gpuprof report prof -f text -f lcov -o lcov.info -f json -o json -f html -o html
for shown in "$out" "$err" lcov.info json html/index.html; do
    expect_line "$shown" 'process [0-9]+ \(drive\) on .* has not saved'
    expect_line "$shown" 'skipped .*odd.*version 99'
done
expect_line "$out" '^Unsaved: '
expect_no_line html/index.html '<b>"odd'
expect_line "html/coverage$programs/work.cu.html" 'Caveats.*Unsaved, Skipped'
expect_equal "$(json json '[c["kind"] for c in j["caveats"]], j["type"]')" \
    "(['unsaved', 'skipped'], 'llvm.coverage.json.export')"
json json 'j["caveats"][1]["message"]' | grep -qF "$odd" || fail "the JSON has another name"
run 0 genhtml -q lcov.info -o genhtml
expect_silence
run 0 lcov -q -a lcov.info -o sum.info
expect_silence
expect_equal "$(grep ^DA: sum.info)" "$(grep ^DA: lcov.info)" "what lcov reads"
run 0 gpuprof merge prof -o merged
expect_line "$err" 'has not saved'

echo "== so do those without a mapping, and divergence"
need sides-coverage sides-pgo
forge_device pgo "pgo/$profile"
forge_device coverage "warps/$profile" -l -w 20
cp prof/default.run pgo
cp prof/default.run warps
for arguments in pgo 'warps --divergence'; do
    # shellcheck disable=SC2086 # Several words.
    run 0 gpuprof report $arguments -f text -f json -o json
    expect_line "$out" '^Skipped: '
    expect_equal "$(json json 'len(j["caveats"])')" 2
done

echo "== a record that cannot be read is a caveat, and another file of that suffix is none"
printf 'gpuprof-run 2 ?\n' >prof/default.run
run 0 gpuprof report prof
expect_line "$out" '^Warning: .*version 2 is not supported'
printf 'gpuprof-run 1 1 1 0 default.profraw\nunsaved x\n' >prof/default.run
run 0 gpuprof report prof
expect_line "$out" '^Warning: .*damaged'
printf '#!/bin/sh\n' >prof/default.run
run 0 gpuprof report prof -f json
expect_silence
expect_no_line "$out" caveats
