#!/bin/sh
# Counts from elsewhere in the same report: gcov data, lcov tracefiles and indexed profiles.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require g++ gcov lcov
need sides-coverage

# expect_statements LCOV HOST-RUNS DEVICE-RUNS: as expect_lines, for the two programs and their header.
expect_statements() {
    expect_lines "$@" "$sources/shared.h" "$sources/host.cc" "$sources/device.cc"
}

for compiler in g++ clang++-22; do
    step "gcov data of $compiler"
    # gcov has nothing of an inline function that is not compiled.
    every_function=-fkeep-inline-functions
    [ $compiler = g++ ] || every_function=-femit-all-decls
    mkdir -p build/CMakeFiles/host.dir
    (cd build && $compiler --coverage $every_function -c "$sources/host.cc" -o CMakeFiles/host.dir/host.cc.o &&
        $compiler --coverage CMakeFiles/host.dir/host.cc.o -o host)
    forge_device coverage "prof/$profile"
    run 0 gpuprof report prof build
    expect_message 'there is no .gcda'
    expect_line "$out" 'host\.cc +0\.0% '
    build/host
    report_all 0 prof --binary build
    expect_silence
    expect_statements all.info 1 1
    report_all 0 build
    expect_statements all.info 1 0
    report_all 0 prof build --device
    expect_statements all.info 0 1
done

echo "== the host's counts do not stand in for missing profiles"
mkdir empty
run 1 gpuprof report empty build --fail-under 1
expect_message 'no profiles'

step "gcov data that cannot be used"
mkdir build bin
(cd build && g++ --coverage "$sources/host.cc" -o host && ./host)
ln -s "$(command -v env)" bin
run 1 env PATH="$PWD/bin" "$build/bin/gpuprof" report build
expect_message 'whose gcov was not found'
for data in build/*.gcda; do
    head -c 8 /dev/zero >"$data"
done
forge_device coverage "prof/$profile"
run 0 gpuprof report prof build
expect_line "$out" "^Warning: the host's counts of .* are missing or wrong"

step "tracefiles"
g++ --coverage -fkeep-inline-functions "$sources/host.cc" -o host
./host
run 0 lcov --capture --directory . --rc lcov_branch_coverage=1 --output-file host.info
forge_device coverage "prof/$profile"
report_all 0 prof host.info ./host.info
expect_silence
expect_statements all.info 1 1
mv all.info own.info
report_all 0 own.info
expect_equal "$(grep -E '^(SF|FNDA|DA):' all.info)" "$(grep -E '^(SF|FNDA|DA):' own.info)"
{ printf '\357\273\277' && sed 's/$/\r/' host.info; } >windows.info
report_all 0 windows.info
expect_statements all.info 1 0
sed '$d' host.info >short.info
run 1 gpuprof report prof short.info
expect_message 'short.info: it is cut short'
sed '0,/^DA:/s/^DA:.*/DA:3,many/' host.info >bad.info
run 1 gpuprof report prof bad.info
expect_message 'bad.info:[0-9]+ is no line of a tracefile: DA:3,many'
run 1 gpuprof report prof host.info -f lcov -o host.info
expect_message 'one of the inputs'

step "indexed profiles"
host=$cache/sides-coverage/host
forge_device coverage "prof/$profile"
for release in 19 22; do
    can_test "the profiles of LLVM $release" require llvm-profdata-$release || continue
    llvm-profdata-$release merge "prof/$profile" -o prof/device.profdata
    llvm-profdata-$release merge "$host.profraw" -o host.profdata
    report_all 0 prof/device.profdata
    expect_silence
    expect_statements all.info 0 1
    report_all 0 host.profdata "$host"
    expect_silence
    expect_statements all.info 1 0
done
run 1 gpuprof report host.profdata -f lcov
expect_line "$err" 'name the mapping objects'
head -c 100 host.profdata >short.profdata
run 1 gpuprof report short.profdata "$host"
expect_message 'cannot read short.profdata'
