#!/bin/sh
# Runs the README's commands in order: each line of an "sh" block, and each line of a "console"
# block that starts with "$ ". What a console block shows after a command must be in its output,
# but for lines with "..." in them. app.cu is the demo's example, and nvcc-app is nvcc's build of it.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
find_clang 22
use_standin

mkdir commands bin
awk '
    /^```/ { kind = kind == "" ? substr($0, 4) "." : ""; continued = 0; next }
    kind != "sh." && kind != "console." { next }
    !continued && (kind == "sh." ? !/^ *(#|$)/ : sub(/^\$ /, "")) {
        name = sprintf("%03d", ++count)
        printf "" >("commands/" name ".shown")
        continued = 1
    }
    continued { print >("commands/" name ".sh"); continued = /\\$/; next }
    kind == "console." && NF && !/\.\.\./ { $1 = $1; print >("commands/" name ".shown") }
' "${1:-$top/README.md}"
[ -f commands/001.sh ] || fail "the README has no commands"

ln -s "$(command -v "$clang")" bin/clang++
PATH=$PWD/bin:$PATH:$cuda/bin
# The stand-in runs PTX, and has its own runtime.
export CCC_OVERRIDE_OPTIONS="#^-L$standin ^--cuda-path=$cuda ^--cuda-include-ptx=all ^-Qunused-arguments"
export LIBRARY_PATH="$cuda/lib64" LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$build/lib"

step "the README"
mkdir scripts
cp -R "$top/scripts/example" scripts
chmod -R u+w scripts
cp scripts/example/* .
cp collatz.cu app.cu
nvcc -arch="$architectures" -lineinfo -cudart shared app.cu -o nvcc-app
ran=0
for command in "$scratch"/commands/*.sh; do
    sed 's/^/$ /' "$command"
    read -r program _ <"$command"
    case $program in
    # Installing and testing have tests of their own.
    git | cd | sudo | autoreconf | ./configure | make) continue ;;
    scripts/check | .ci/run) [ -x "$top/$program" ] && continue ;;
    scripts/demo) run 0 env CUDA_HOME="$cuda" "$top/scripts/demo" "$build/bin" ;;
    *) run 0 sh -e "$command" ;;
    esac
    awk '{ $1 = $1; print }' "$out" "$err" >"$scratch/printed"
    if grep -vxFf "$scratch/printed" "${command%.sh}.shown"; then
        fail "the README shows those lines, but the command printed: $(cat "$out" "$err")"
    fi
    ran=$((ran + 1))
done
[ $ran -gt 0 ] || fail "none of the README's commands was run"
