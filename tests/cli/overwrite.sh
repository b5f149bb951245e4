#!/bin/sh
# A slip in -o destroys nothing, and writing a report again still works.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
need sides-coverage

# refused PATTERN ARGUMENT...: gpuprof says so, and no file changes.
refused() {
    refused_pattern=$1
    shift
    find . -type f -exec cksum {} + | sort >"$scratch/before"
    run 1 gpuprof "$@"
    expect_message "will not overwrite .*$refused_pattern"
    find . -type f -exec cksum {} + | sort >"$scratch/after"
    expect_same "$scratch/after" "$scratch/before"
}

step "profiles, and what else a run writes"
forge_device coverage "prof/$nvptx.a.profraw"
forge_device coverage "prof/$nvptx.b.profraw"
refused 'a raw profile' merge -o prof/*.profraw
refused 'a raw profile' report -o prof/*.profraw
refused 'a mapping object' merge -o prof/*
mkdir other
: >other/host.profraw
cp "prof/$nvptx.a.profraw" other/renamed
ln -s "../prof/$nvptx.a.profraw" other/link
printf 'gpuprof-run 1 1 1 0 default.profraw\n' >other/default.run
echo '.version 8.0' >"other/$nvptx.0123.ptx"
cp "$cache/sides-coverage/host" other/program
for file in other/*; do
    refused "$file" merge prof -o "$file"
    refused "$file" report prof -f lcov -o first.info -f json -o "$file"
done

step "other inputs"
forge_device coverage "prof/$profile"
echo torn >prof/torn.profraw
refused 'one of the inputs' merge prof -o prof/torn.profraw
rm prof/torn.profraw
cp -r "$sources" src
refused 'one of the inputs' report prof --remap "$sources=src" -o src/device.cc

step "what they wrote before, and any other file that is named, is replaced"
forge_device coverage "prof/$profile"
echo old >notes
for _ in 1 2; do
    run 0 gpuprof merge prof -o prof/merged.profdata
    run 0 gpuprof report prof -f text -o notes -f lcov -o /dev/stdout -f html -o html
    expect_silence
    expect_line notes Total
    expect_line "$out" '^SF:'
done

step "an HTML report replaces no file but a coverage report's"
forge_device coverage "prof/$profile"
run 0 gpuprof report prof -f html -o html
for file in $(cd html && find . -type f | cut -c3-); do
    mkdir -p "$(dirname "site/$file")"
    echo mine >"site/$file"
    refused "site/$file" report prof -f html -o site
    rm "site/$file"
done
echo mine >site/other.html
run 0 gpuprof report prof -f html -o site
expect_line site/other.html mine

step "the pages of each llvm-cov, with nothing of gpuprof's in them, are replaced"
forge_device coverage "prof/$profile"
for release in 19 22; do
    require "llvm-cov-$release"
    run 0 env LLVM_COV="llvm-cov-$release" gpuprof report prof -f html -o html
    run 0 gpuprof report prof -f html -o html
done
