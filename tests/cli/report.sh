#!/bin/sh
# gpuprof report, on profiles whose counts came from LLVM's own runtime.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require genhtml
need sides-coverage sides-pgo
host=$cache/sides-coverage/host

# both_sides FOLDER
both_sides() {
    forge_device coverage "$1/$profile"
    cp "$host.profraw" "$1"
}

step "each side alone, and both, though they compile one function differently"
both_sides prof
run 0 gpuprof report prof "$host" --format lcov -o both.info
expect_silence
expect_lines both.info 1 1 "$sources/shared.h" "$sources/host.cc" "$sources/device.cc"
run 0 gpuprof report prof -b "$host" --host --format lcov
expect_lines "$out" 1 0 "$sources/shared.h" "$sources/host.cc" "$sources/device.cc"
run 0 gpuprof report prof --device --format=lcov
expect_silence
expect_lines "$out" 0 1 "$sources/shared.h" "$sources/host.cc" "$sources/device.cc"

step "one side's figures are those of llvm-cov on the original program"
both_sides prof
llvm-profdata-22 merge "$cache/sides-coverage/device.profraw" -o stock.profdata
llvm-cov-22 export "$cache/sides-coverage/device" --instr-profile stock.profdata >stock.json
run 0 gpuprof report prof --device --format json
figures='[(f["segments"], sorted(f["branches"]), f["mcdc_records"], f["summary"]) for f in j["data"][0]["files"]]'
expect_equal "$(json "$out" "$figures")" "$(json stock.json "$figures")"

step "text"
both_sides prof
run 0 gpuprof report prof "$host"
cat "$out"
expect_line "$out" '^File +Lines +Functions +Branches +MC/DC$'
# Of the six conditions, only x == 1000 never decides. Neither side alone shows that.
expect_line "$out" 'shared\.h .* 75\.0% +3/4 .* 83\.3% +5/6$'
expect_line "$out" '^ +103 +103 +both +int same<int>\(int\)$'
expect_line "$out" '^ +100 +100 +device +kernel\(int\)$'
expect_line "$out" '^ +103 +.*shared\.h:9 +int y = CLAMP'
expect_no_line "$out" "$(printf '\033')"
run 0 gpuprof report prof "$host" --top 1
expect_equal "$(grep -cE ' (host|device|both) ' "$out")" 1
on_terminal gpuprof report prof "$host"
expect_line "$out" "$(printf '\033')\[32m100\.0%"
on_terminal env NO_COLOR=1 gpuprof report prof "$host"
expect_no_line "$out" "$(printf '\033')"

step "several formats in one run; genhtml takes the lcov"
both_sides prof
run 0 gpuprof report prof "$host" -f llvm-html -o out/html -f lcov -o out/a.info -f json -o out/a.json -f text
expect_line "$out" '^Total'
expect_equal "$(json out/a.json 'len(j["data"][0]["files"])')" 3
expect_line "out/html/coverage$sources/shared.h.html" 'MC/DC Decision Region'
expect_line "out/html/coverage$sources/shared.h.html" 'Branch \('
expect_line out/html/index.html 'MC/DC'
run 0 genhtml --branch-coverage out/a.info -o genhtml
expect_silence
expect_line "$out" 'functions.*: .*6 of 7'

step "--fail-under"
both_sides prof
run 0 gpuprof report prof "$host" --include host.cc --fail-under 100
run 0 gpuprof report prof "$host" --fail-under 90.5%
run 3 gpuprof report prof "$host" --fail-under 99 -f lcov -o a.info
expect_message 'line coverage is 9.*under the required 99%'
expect_line a.info '^SF:'

step "folders add up, a file counts once however it is reached, and raw version 11 is read"
both_sides a
forge_device coverage "b/node/$amdgcn.x.profraw" -v 11
ln -s "../a/$profile" "b/$nvptx.link.profraw"
run 0 gpuprof report a b a/ "a/$profile" "$host" -f lcov
expect_lines "$out" 1 2 "$sources/shared.h"

step "what LLVM's own collectors wrote beside ours is not counted again"
both_sides prof
forge_device coverage prof/nvptx64-nvidia-amdpal.host.profraw -n
forge_device coverage "prof/$amdgcn.default.profraw"
forge_device coverage prof/gfx90a.host.profraw -n -v 11
run 0 gpuprof report prof "$host" -f lcov
expect_lines "$out" 1 2 "$sources/shared.h"
expect_equal "$(grep -c "LLVM's runtime wrote it" "$err")" 2

step "the host's binaries are found; two programs' main() stay apart"
mkdir -p build/bin
cp "$host" "$cache/sides-coverage/device" build/bin
run 0 gpuprof-exec -o prof sh -c 'build/bin/host; build/bin/host; build/bin/device'
run 0 gpuprof report prof -f lcov
expect_silence
expect_lines "$out" 2 1 "$sources/shared.h" "$sources/host.cc" "$sources/device.cc"

step "programs of the same shape, with and without build IDs"
echo 'int main() { return 0; }' | tee a.cc >b.cc
for name in a b; do
    clang++-22 -fprofile-instr-generate -fcoverage-mapping -Wl,--build-id $name.cc -o $name
done
run 0 gpuprof-exec -o prof sh -c './a; ./b; ./b'
run 0 gpuprof report prof -f lcov
expect_equal "$(line_count "$out" "$PWD/a.cc" 1) $(line_count "$out" "$PWD/b.cc" 1)" "1 2"
run 0 gpuprof-exec -o prof ./a
run 0 gpuprof report prof -b . -f lcov
expect_equal "$(line_count "$out" "$PWD/a.cc" 1) $(line_count "$out" "$PWD/b.cc" 1)" "1 0"
for name in a b; do
    clang++-22 -fprofile-instr-generate -fcoverage-mapping -Wl,--build-id=none $name.cc -o $name
done
run 0 gpuprof-exec -o prof ./a
run 1 gpuprof report prof
expect_line "$err" 'fits both a and b; link them with -Wl,--build-id'
run 0 gpuprof report prof a -f lcov
expect_equal "$(line_count "$out" "$PWD/a.cc" 1)" 1

step "a named program that never ran shows at 0%"
mkdir prof
cp "$host.profraw" prof
run 0 gpuprof report prof -b "$cache/sides-coverage"
expect_line "$out" 'device\.cc +0\.0% '

step "PGO profiles get the function table"
forge_device pgo "prof/$profile"
cp "$cache/sides-pgo/host.profraw" prof
run 0 gpuprof report prof
expect_silence
expect_line "$out" '^ +100 +- +device +device_only\(int\)$'
expect_line "$out" '^ +3 +- +host +int same<int>\(int\)$'
run 0 gpuprof report prof --device -f json
expect_equal "$(json "$out" '[f["counters"] for f in j["functions"] if f["name"] == "device_only(int)"]')" '[[100]]'
run 1 gpuprof report prof -f html -o html
expect_message 'takes a mapping'
run 1 gpuprof report prof --fail-under 1

step "an unfinished profile says so"
forge_device coverage "prof/$profile" -u
run 0 gpuprof report prof -f html -o html -f text
expect_message "$profile is marked unfinished"
expect_line "$out" '^Unfinished'
expect_line html/index.html 'Unfinished'

step "so does a device profile that the latest run did not replace"
forge_device coverage "prof/$profile"
run 0 gpuprof-exec -o prof "$host"
run 0 gpuprof report prof "$host"
expect_message "$profile is from an earlier run"

step "divergence from warp counts"
forge_device coverage "prof/$profile" -l -w 20
run 0 gpuprof report prof --divergence
cat "$out"
# 100 threads, 20 to a warp, leave 12 lanes of each of 5 warps idle; 9 threads leave 23 of one.
expect_line "$out" '^ +60 +100 +5 +20\.0 +.*device\.cc:4 '
run 0 gpuprof report prof --divergence -f json
expect_equal "$(json "$out" '[s["lanes_wasted"] for s in j["sites"] if s["line"] == 13]')" '[23]'
expect_equal "$(json "$out" 'j["sites"] == sorted(j["sites"], key=lambda s: -s["lanes_wasted"])')" True
# This line's count is a difference of two counters, which means nothing for warps.
expect_equal "$(json "$out" '[s for s in j["sites"] if s["line"] == 31]')" '[]'
forge_device coverage "other/$profile" -l
run 0 gpuprof report prof other --divergence
expect_line "$out" '^ +60 +100 +5 +20\.0 +.*device\.cc:4 '
run 0 gpuprof report prof
expect_no_line "$out" warps
run 1 gpuprof report other --divergence
expect_message 'gpuprof-exec --divergence'

step "divergence from uniform counters"
forge_device coverage "prof/$amdgcn.default.profraw" -v 11 -c 64
run 0 gpuprof report prof --divergence
expect_line "$out" '^ +36 +100 +36\.0% +.*device\.cc:4 '
forge_device pgo "pgo/$amdgcn.default.profraw" -v 11 -c 64
run 0 gpuprof report pgo --divergence
expect_line "$out" '^ +36 +100 +36\.0% +- +device_only\(int\)'
forge_device coverage "full/$amdgcn.default.profraw" -v 11 -c 100
run 0 gpuprof report full --divergence
expect_line "$out" '^No divergence'
