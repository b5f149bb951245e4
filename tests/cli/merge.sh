#!/bin/sh
# gpuprof merge.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
need sides-coverage sides-pgo

step "host and device, and different triples, stay apart unless asked"
forge_device coverage "prof/$profile"
forge_device coverage "prof/rank1/$profile" -v 11
cp "$cache/sides-coverage/host.profraw" prof
function=_Z4sameIiET_S0_
run 0 gpuprof merge prof -o "new folder/é 'a'.profdata"
expect_silence
expect_equal "$(indexed_entry "new folder/é 'a'.profdata" $function)" 200
run 0 gpuprof merge prof --host -o a
expect_equal "$(indexed_entry a $function)" 3
forge_device coverage "prof/$amdgcn.default.profraw"
run 1 gpuprof merge prof -o b
expect_message "several targets \($amdgcn, $nvptx\); choose with --triple"
[ ! -e b ] || fail "a failed merge left a file"
run 0 gpuprof merge prof --triple $amdgcn -o a
expect_equal "$(indexed_entry a $function)" 100
run 0 gpuprof merge prof --triple $amdgcn --host -o a
expect_equal "$(indexed_entry a $function)" 103
run 0 gpuprof merge prof --all -o a
expect_equal "$(indexed_entry a $function)" 303
run 1 gpuprof merge prof --triple spirv64 -o a
expect_message 'no profile is of spirv64'
run 1 gpuprof merge prof/host.profraw -o a
expect_message 'host profiles only'

step "the result is llvm-profdata's own, and the oldest clang reads it"
forge_device pgo "prof/$profile" -v 11
run 0 gpuprof merge prof -o ours
llvm-profdata-22 merge --text ours -o ours.txt
llvm-profdata-22 merge --text "$cache/sides-pgo/device.profraw" -o stock.txt
expect_same ours.txt stock.txt
rm -r prof
forge_device pgo "prof/$profile"
run 0 gpuprof merge prof -o ours
if has_clang 19; then
    run 0 clang++-19 -fprofile-use=ours -Wno-backend-plugin -c "$sources/device.cc" -o /dev/null
fi

step "the host's value profile survives"
echo 'void f() {} void (*volatile p)() = f; int main() { for (int i = 0; i < 7; i++) p(); }' >a.cc
clang++-22 -fprofile-generate a.cc -o a
run 0 gpuprof-exec -o prof sh -c './a && ./a'
run 0 gpuprof merge prof --host -o host.profdata
run 0 llvm-profdata-22 show --function=main --ic-targets host.profdata
expect_line "$out" '_Z1fv, +14 '

step "kinds of counters stay apart"
forge_device pgo "prof/$profile"
forge_device coverage "prof/$nvptx.late.profraw" -l -w 32
run 0 gpuprof merge prof -o a
expect_message 'leaving out the counts from --instrument'
expect_equal "$(indexed_entry a _Z11device_onlyi)" 100
forge_device coverage "prof/$nvptx.frontend.profraw"
run 1 gpuprof merge prof -o a
expect_message 'choose with --kind'
run 0 gpuprof merge prof --kind coverage -o a
expect_equal "$(indexed_entry a _Z11device_onlyi)" 100
run 0 gpuprof merge "prof/$nvptx.late.profraw" -o a
expect_message 'no compiler can'
run 0 llvm-profdata-22 show --all-functions a
expect_no_line "$out" warps
run 0 llvm-cov-22 export --format=lcov --instr-profile a "prof/$nvptx.late.mapping.o"
expect_lines "$out" 0 1 "$sources/device.cc"
run 1 gpuprof merge "prof/$profile" --kind instrument -o a

step "what LLVM's own collectors wrote counts only where we have nothing"
forge_device pgo prof/gfx90a.host.profraw -n
run 0 gpuprof merge prof -o a
expect_equal "$(indexed_entry a _Z11device_onlyi)" 100
forge_device pgo "prof/$amdgcn.default.profraw" -u
run 0 gpuprof merge prof -o a
expect_equal "$(indexed_entry a _Z11device_onlyi)" 100
expect_line "$err" 'skipping prof/gfx90a.host.profraw'
expect_line "$err" 'marked unfinished'

step "torn and foreign files are named and skipped"
forge_device pgo "prof/$profile"
head -c 200 "prof/$profile" >"prof/$nvptx.torn.profraw"
: >prof/empty.profraw
echo 'not a profile' | tee prof/notes.txt >prof/foreign.profraw
{ head -c 8 "prof/$profile" && printf '\143' && tail -c +10 "prof/$profile"; } >prof/future.profraw
{ head -c 128 "prof/$profile" && printf 'renamed!' && tail -c +137 "prof/$profile"; } >"prof/$nvptx.nameless.profraw"
run 0 gpuprof merge prof -o a
expect_equal "$(indexed_entry a _Z11device_onlyi)" 100
expect_line "$err" 'torn.profraw: it is cut short'
expect_line "$err" 'empty.profraw: it is empty'
expect_line "$err" 'foreign.profraw: it is not an LLVM raw profile'
expect_line "$err" 'future.profraw: raw profile version 99'
expect_line "$err" "nameless.profraw: a function's name is missing"
expect_equal "$(wc -l <"$err")" 5
run 1 gpuprof merge prof/foreign.profraw -o a
run 1 env PATH=/nonexistent ROCM_PATH=/nonexistent "$build/bin/gpuprof" merge "prof/$profile" -o a
expect_message 'llvm-profdata was not found'
run 2 gpuprof merge prof
run 2 gpuprof merge prof --kind other -o a

step "a long merge shows progress on a terminal only"
forge_device pgo "$profile"
mkdir prof
python3 -c 'import shutil, sys
for i in range(1000): shutil.copy(sys.argv[1], f"prof/{sys.argv[2]}.{i}.profraw")' "$profile" $nvptx
run 0 gpuprof merge prof -o a
expect_silence
expect_equal "$(indexed_entry a _Z11device_onlyi)" 100000
on_terminal gpuprof merge prof -o a
expect_line "$out" 'reading profiles: [0-9]+ of 1000'
