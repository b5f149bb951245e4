#!/bin/sh
# What --fail-under counts: markers, --source, --changed, branches and skipped images.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require git
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null

# profile_source: builds src/app.c, and makes a device profile of its run.
profile_source() {
    clang-22 -fprofile-instr-generate -fcoverage-mapping src/app.c -o app
    LLVM_PROFILE_FILE=app.profraw ./app
    forge app.profraw app "prof/$profile"
    rm app app.profraw
}

# write_source [SED-SCRIPT]: 8 of its 10 lines run, and 2 of its 4 branches.
write_source() {
    mkdir -p src
    sed "${1:-}" >src/app.c <<'END'
int main(int argc, char **argv)
{
    int sum = 0;
    if (argc > 5)
        sum += 2;
    sum += 1;
    if (argc > 6)
        sum += *argv[1];
    sum -= 1;
    return sum;
}
END
}

commit() {
    git add src
    git -c user.name=test -c user.email=test@example.invalid commit -qm change
}

step "lines and branches"
write_source
profile_source
report_all 0 prof --fail-under 80 --fail-under-branches 50
expect_silence
report_all 3 prof --fail-under 80.1
expect_message 'line coverage is 80.00% \(8 of 10\)'
report_all 3 prof --fail-under-branches 51
expect_message 'branch coverage is 50.00% \(2 of 4\)'
run 1 gpuprof report prof --fail-under 100 -o /dev/full -f text -f lcov -o a.info
expect_line a.info '^LF:10$'

step "markers"
write_source '5s|$| // LCOV_EXCL_LINE|; 4s|$| // GCOVR_EXCL_BR_LINE|; 7s|$| // GCOVR_EXCL_START|; 9s|$| // GCOVR_EXCL_STOP|'
profile_source
report_all 0 prof --fail-under 100 --fail-under-branches 100
expect_silence
expect_equal "$(sed -n 's/^DA:\([0-9]*\),.*/\1/p' all.info | xargs)" '2 3 4 6 9 10 11'
run 0 gpuprof report prof -f json
expect_message 'ignore .* exclusion markers'
write_source '4s|$| // LCOV_EXCL_START|'
profile_source
report_all 3 prof --fail-under 100
expect_line "$err" 'app.c:4: this EXCL_START has no STOP, so it excludes nothing'

step "--source"
write_source
printf '// Not built.\n__global__ void k(int *p)\n{\n    p[0] = 1;\n    p[1] = 2;\n}\nint host()\n{\n    return 1;\n}\n' >src/new.cu
printf 'struct plain { int a; };\n' >src/types.h
printf '@triton.jit\ndef kernel():\n    pass\n' >src/kernel.py
profile_source
report_all 3 prof --source src --fail-under 80
expect_line all.txt '^src/new\.cu \(no data\) +0\.0% +0/3 '
expect_line all.txt '^src/kernel\.py \(no data\) +- '
expect_no_line all.txt 'types\.h'
report_all 0 prof --source src --device
expect_line all.txt '^Total .* 8/12 '
run 0 gpuprof report prof --source src --exclude new.cu --fail-under 80
run 1 gpuprof report prof --source absent
expect_message 'absent: No such file'

step "--changed"
git init -q -b main
write_source
commit
git checkout -qb work
write_source '6s/+= 1/++/'
commit
profile_source
report_all 0 prof --changed main --fail-under 100
expect_equal "$(grep '^DA:' all.info)" DA:6,1
expect_line all.txt 'only the lines changed since main'
write_source '6s/+= 1/++/; 5s/2/3/'
profile_source
report_all 3 prof --changed main --fail-under 100
expect_equal "$(grep '^DA:' all.info | xargs)" 'DA:5,0 DA:6,1'
report_all 0 prof --changed HEAD..HEAD --fail-under 100
echo 'int unbuilt(void) { return 1; }' >src/new.c
run 0 gpuprof report prof --changed main
expect_message 'no total includes 1 changed file without data, such as src/new.c'
report_all 0 prof --changed main --source src
expect_line all.txt '^Total .* 1/3 '
run 1 gpuprof report prof --changed absent
expect_message absent

echo "== paths are the repository's for Cobertura, and for lcov where asked"
(cd src && run 0 gpuprof report ../prof -f cobertura)
expect_equal "$(xml "$out" 'x.findtext(".//source"), x.find(".//class").get("filename")')" "('$PWD', 'src/app.c')"
run 0 gpuprof report prof -f lcov --remap "$PWD=."
expect_line "$out" '^SF:src/app\.c$'
run 0 gpuprof report prof -f lcov --relative-to src
expect_line "$out" '^SF:app\.c$'

step "a source that changed since the run"
write_source
profile_source
touch -d '1 minute' src/app.c
report_all 0 prof
expect_message 'src/app.c changed since the run'
expect_line all.xml '^<\?gpuprof Warning: src/app.c changed'
