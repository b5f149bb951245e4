#!/bin/sh
# Reports on CUDA programs: code that was never loaded or was skipped, hot spots, and nvcc's gcov data.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
# shellcheck source=tests/lib/llvm-layouts.sh
. "$top/tests/lib/llvm-layouts.sh"

build_twodefinitions() {
    cuda_cc 22 $coverage "$sources/two_definitions.cu" $cudart -o app
}

need twodefinitions drive images-22-frontend
use_standin
nvcc="$cuda/bin/nvcc -arch=$architectures -cudart shared"

step "an image that is never loaded shows at 0%, as it would if loaded"
cp "$sources/tested.cu" "$sources/untested.cu" .
$nvcc -G -Xcompiler --coverage -c tested.cu untested.cu
$nvcc -Xcompiler --coverage tested.o untested.o -o app
run 0 gpuprof-exec --instrument -o all ./app untested
report_all 0 all
grep -E '^(SF|DA)' all.info | cut -d, -f1 >wanted
rm ./*.gcda
run 0 gpuprof-exec --instrument -o prof ./app
report_all 3 prof --fail-under 100
expect_line all.txt '^tested\.cu +100\.0% +5/5 '
expect_line all.txt '^untested\.cu +0\.0% +0/6 '
expect_equal "$(grep -E '^(SF|DA)' all.info | cut -d, -f1)" "$(cat wanted)"
expect_no_line all.txt '~'

echo "== with the host's gcov data, which has no stubs for the kernels"
report_all 0 prof --binary .
expect_silence
expect_equal "$(for line in 2 5 16 20; do line_count all.info "$PWD/tested.cu" $line; done | xargs)" '64 32 1 0'
expect_no_line all.info 'stub|cudafe'

echo "== filters hold for it too"
run 0 gpuprof-exec --instrument --skip-kernels untested -o filtered ./app
run 0 gpuprof report filtered --fail-under 100

echo "== the program is needed for that"
mv app moved
run 0 gpuprof report prof
expect_line "$out" '^Warning: app is not here, so any device code of it that was never loaded'
run 3 gpuprof report prof --binary moved --fail-under 100

step "hot spots are ranked by instructions"
cp "$sources/hot.cu" .
$nvcc -O3 -lineinfo hot.cu -o app
run 0 gpuprof-exec --instrument -o prof ./app
report_all 0 prof --top 20
cat all.txt
first_row() {
    grep -A2 "^Hottest $1" all.txt | tail -n 1
}
first_row kernels | grep -qE '^ +[0-9,]+ +1 +32 +slow\(int\)$' || fail "slow() is not the hottest kernel"
first_row lines | grep -qE '^ +32,768 +~32 +hot\.cu:18 ' || fail "line 18 is not the hottest"
expect_line all.txt '^ +[0-9,]+ +3 +1,536 +cheap\(\)$'
# What is inlined from a hidden header is charged to its call: a conversion, an address and the add.
expect_line all.txt '^ +96 +~32 +hot\.cu:22 +atomicAdd'
expect_line all.txt '^ +([0-9]+ +~[0-9]+) +hot\.cu:24 '
expect_line all.txt '^Counts are not time'

step "a function that is defined once for each side"
run 0 gpuprof-exec -o prof "$cache/twodefinitions/app"
report_all 0 prof "$cache/twodefinitions/app" --fail-under 100
expect_silence
expect_lines all.info 1 1 "$sources/two_definitions.cu"

step "a skipped image fails the gate"
symbols_ptx 99 >newer.ptx
run 0 gpuprof-exec -q -o prof drive init create module="$image" launch sync module_file="$PWD/newer.ptx"
run 0 gpuprof report prof
run 3 gpuprof report prof --fail-under 1
expect_line "$err" 'not met: the run skipped .*newer.ptx, whose lines are missing'
run 0 gpuprof report prof --fail-under 1 --exclude newer.ptx
