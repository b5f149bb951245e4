#!/bin/sh
# gpuprof-cc around ccache keeps the user's own settings of ccache.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require ccache clang-22
require_launcher
unset CCACHE_PREFIX CCACHE_EXTRAFILES
cat >"$scratch/tool" <<'END'
#!/bin/sh
echo "$@" >>calls
exec "$@"
END
chmod +x "$scratch/tool"

# compile [NAME=VALUE]...: leaves in ./calls what the other tool was given to run.
compile() {
    : >calls
    echo 'int f(void) { return 1; }' >a.c
    run 0 env CCACHE_DIR="$PWD/cache" "$@" "${launcher:-gpuprof-cc}" ccache clang-22 \
        -fprofile-instr-generate -c a.c
}

# expect_kept [NAME=VALUE]...: the other tool runs ours, and ./extra is part of the hash.
expect_kept() {
    for case in 'one 1' 'one 0' 'two 1'; do
        echo "${case% *}" >extra
        compile "$@"
        expect_equal "$(grep -cE '^[^ ]*gpuprof-cc [^ ]*clang' calls)" "${case#* }" "the compiles"
    done
}

step "in variables"
expect_kept CCACHE_PREFIX="$scratch/tool" CCACHE_EXTRAFILES="$PWD/extra"

step "in its configuration file"
mkdir cache
printf 'prefix_command = %s\nextra_files_to_hash = %s\n' "$scratch/tool" "$PWD/extra" >cache/ccache.conf
expect_kept

step "a prefix that has gpuprof-cc already, and the files that the CMake package names"
expect_kept CCACHE_PREFIX="$scratch/tool gpuprof-cc" GPUPROF_CCACHE_FILES="$PWD/extra"

step "from a folder with a space in its name"
mkdir 'a b'
launcher="$PWD/a b/gpuprof-cc"
cp "$build/bin/gpuprof-cc" "$launcher"
compile CCACHE_PREFIX="$scratch/tool"
expect_line calls '/a b/gpuprof-cc .*clang'
