#!/bin/sh
# A write that is killed or fails leaves the old file whole, and goes only where it should.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend trouble
use_standin
set -- drive init create module="$image" launch launch

step "SIGKILL at each step; the drafts of killed writers do not pile up"
n=0 status=137
while [ $status != 0 ]; do
    n=$((n + 1)) status=0
    rm -f "$mapping"
    launches 1 drive init create module="$image" launch
    expect_files "$profile" "$mapping"
    for _ in 1 2 3; do
        rm -f "$mapping"
        env LD_PRELOAD="$trouble:$shim" KILL_AT=$n "$@" 2>"$err" || status=$?
    done
    [ "$(counts "$profile" work)" = "40 240 80" ] || expect_launches 2
    [ "$(find . -name '.gpuprof*' | wc -l)" -le 3 ] || fail "drafts pile up: $(ls -A)"
done
[ $n -gt 5 ] || fail "a write has only $n steps"

step "a full disk, and a file-size limit"
launches 1 drive init create module="$image" launch
cp "$profile" "$scratch/old"
run 0 env LD_PRELOAD="$trouble:$shim" DISK_FULL=1 "$@"
expect_message "cannot write .*No space left"
# Through a pipe, which the limit does not apply to.
(prlimit --fsize=100 env LD_PRELOAD="$shim" "$@" && echo "status 0") 2>&1 | cat >"$out"
expect_line "$out" "cannot write .*File too large"
expect_line "$out" "status 0"
cmp "$profile" "$scratch/old"
expect_files "$profile" "$mapping"

step "links planted at the drafts' names are not followed"
run 137 env LD_PRELOAD="$trouble:$shim" KILL_AT=1 "$@"
drafts=$(find . -name '.gpuprof*')
run 137 env LD_PRELOAD="$trouble:$shim" KILL_AT=5 "$@"
drafts=$(printf '%s\n' "$drafts" && find . -name '.gpuprof*')
expect_equal "$(echo "$drafts" | sort -u | wc -l)" 3 "the number of drafts"
echo mine >"$scratch/victim"
for plant in "ln -s $scratch/victim" "ln -s $scratch/absent" "ln $scratch/victim" mkfifo; do
    for name in $drafts "$profile" "$mapping"; do
        rm -f "$name"
        $plant "$name"
    done
    profiled 0 "$@"
    expect_silence
    expect_launches 2
    expect_files "$profile" "$mapping"
    expect_equal "$(cat "$scratch/victim")" mine "the file linked to"
    [ ! -e "$scratch/absent" ] || fail "a link was followed"
done

step "output goes only where asked"
mkdir tmp home
run 0 env TMPDIR="$PWD/tmp" HOME="$PWD/home" XDG_RUNTIME_DIR="$PWD/tmp" \
    gpuprof-exec -o asked --rescue --strict --interval 0.01 "$@" chdir=home sleep=100
expect_files "asked/$profile" "asked/$mapping"
