#!/bin/sh
# From the tarball into a prefix with odd characters; then moved, with the sources gone; uninstalled.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require_launcher
need sides-coverage
run_seconds=900

step "build and install from the tarball"
run 0 make -C "$build" distdir distdir="$PWD/gpuprof"
# What git has and the tarball lacks would be missed only by those who build from the tarball.
if [ -e "$top/.git" ]; then
    git -C "$top" ls-files | grep -v '\.gitignore$\|\.keep$' | while read -r file; do
        [ -e "gpuprof/$file" ] || fail "$file is not in the tarball"
    done
fi
prefix="$PWD/opt/gpu prof é"
mkdir objects
cd objects
run 0 ../gpuprof/configure --prefix="$prefix" --libdir="$prefix/lib/arch" CFLAGS=-O0 \
    --disable-dependency-tracking
run 0 make -j2
run 0 make install
cd ..
for file in bin/gpuprof bin/gpuprof-cc bin/gpuprof-exec lib/arch/libgpuprof.so \
    share/man/man1/gpuprof.1 share/bash-completion/completions/gpuprof \
    share/cmake/gpuprof/gpuprofConfig.cmake; do
    [ -f "$prefix/$file" ] || fail "$file is not installed"
done
if grep -rlF "$prefix" "$prefix"; then fail "these files name the prefix"; fi
cp -R "$prefix" moved

run 0 make -C objects uninstall
expect_equal "$(find opt ! -type d -o -name 'gpuprof*')" '' "what is left"
rm -rf gpuprof objects opt

PATH=$PWD/moved/bin:$PATH
run 0 gpuprof doctor clang++-22
expect_line "$out" "ok +$PWD/moved/lib/arch/libgpuprof.so"
expect_line "$out" 'ok +clang\+\+-22 instruments HIP'
run 0 gpuprof-exec cat /proc/self/maps
expect_line "$out" "$PWD/moved/lib/arch/libgpuprof.so"
run 0 gpuprof-exec -o prof "$cache/sides-coverage/host"
run 0 gpuprof report prof "$cache/sides-coverage/host" -f html -o html -f lcov
expect_lines "$out" 1 0 "$sources/host.cc"
