#!/bin/sh
# The record of a run: its name, and its file where that is taken, stuck or cannot be locked.
# shellcheck disable=SC2016 # Inner shells expand what is quoted.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
require python3
need drive images-22-frontend images-22-ir trouble
use_standin
set -- init create module="$image" launch sync
triple=nvptx64-nvidia-cuda

step "it is named as the profile is"
for case in 'a/b.profraw a/b.run' "%h.profraw $(uname -n).run" 'bare bare.run' '/dev/null'; do
    rm -rf ./*
    profiled 137 GPUPROF_FILE="${case% *}" drive "$@" raise=9
    if [ "$case" = /dev/null ]; then expect_files; else expect_files "${case#* }"; fi
done
profiled 137 LLVM_PROFILE_FILE=%p.profraw sh -c 'echo $$; exec "$@"' - drive "$@" raise=9
expect_files "$(cat "$out").run"

step "it follows a name that was compiled in, once that has been read"
profiled 137 drive init create module="$cache/images-22-ir/work.fatbin" launch raise=9
expect_files default.run
profiled 137 drive init create module="$cache/images-22-ir/work.fatbin" launch dump raise=9
name=$(echo "$triple".default_*_0.profraw)
name=${name#*.}
expect_files "$triple.$name" "${name%.profraw}.run"

step "where runs add up so does the record, until their profile is removed"
export GPUPROF_FILE=%m.profraw
run 0 gpuprof-exec drive "$@"
for _ in 1 2; do
    run 137 gpuprof-exec drive "$@" raise=9
done
run 0 gpuprof-exec drive "$@"
expect_launches 2 ./*.profraw
expect_equal "$(sed '1d; s/ .*//' ./*.run | xargs)" 'unsaved unsaved' "the facts"
rm ./*.profraw
run 0 gpuprof-exec drive "$@"
expect_equal "$(find . -name '*.run')" '' "the record"
unset GPUPROF_FILE

step "profiles of other names are not called earlier"
for name in other default.backup default; do
    GPUPROF_FILE=$name.profraw run 0 gpuprof-exec drive "$@"
done
run 0 gpuprof-exec true
expect_equal "$(sed '1d; s/.* //' default.run)" "$profile" "the earlier profile"

step "a file of the user's that has its name is left alone"
printf '#!/bin/sh\n' | tee default.run >"$scratch/script"
run 0 gpuprof-exec drive "$@"
expect_files default.run "$profile" "$mapping"
run 137 gpuprof-exec drive "$@" raise=9
run 0 gpuprof inspect "$profile"
expect_line "$out" Unsaved
expect_line "$out" 'Earlier run'
run 0 gpuprof-exec drive "$@"
expect_files default.run "$profile" "$mapping"
cmp default.run "$scratch/script"

step "without locks each process has its own, and earlier runs' own profiles are named"
run 0 env LD_PRELOAD="$trouble" NO_LOCKS=1 gpuprof-exec drive "$@"
old=$(echo ./*.profraw)
expect_equal "$(find . -name '*.run')" '' "the record of a clean run"
run 137 env LD_PRELOAD="$trouble" NO_LOCKS=1 gpuprof-exec drive "$@" raise=9
run 0 gpuprof inspect "$old"
expect_line "$out" Unsaved
expect_line "$out" 'Earlier run'
run 0 gpuprof-exec drive "$@"
expect_equal "$(find . -name '*.run')" ./default.run "the records"
run 0 gpuprof inspect default.run
expect_line "$out" "Earlier run: .*${old#./}"
expect_no_line "$out" Unsaved

step "a stuck lock holds the first load up for a second"
run 137 env LD_PRELOAD="$trouble:$shim" KILL_AT=1 drive "$@"
draft=$(find . -name '.gpuprof-*')
python3 -c 'import fcntl, sys, time
draft = open(sys.argv[1], "r+")
fcntl.lockf(draft, fcntl.LOCK_EX)
open(sys.argv[2], "w")
time.sleep(60)' "$draft" "$scratch/locked" &
holder=$!
eventually test -e "$scratch/locked"
run_seconds=20 profiled 137 drive "$@" say=up raise=9
expect_line "$out" up
expect_line default.*-*.run '^unsaved '
kill $holder

step "processes for which it has no room are counted, also when they end well"
run 0 gpuprof-exec sh -c 'drive repeat=103 [ fork [ "$@" raise=9 ] try wait ]; drive "$@"' - "$@"
expect_equal "$(grep -c '^unsaved ' default.run)" 100 "the number of processes that are named"
expect_line default.run '^more-unsaved 3$'
run 0 gpuprof inspect default.run
expect_line "$out" '83 more processes have not saved'

step "--strict and messages take a path of any length"
long=$PWD
while [ ${#long} -lt 800 ]; do long=$long/$(printf %0100d 0); done
long=$long/$(printf %0$((1000 - ${#long} - ${#profile} - 2))d 0)
: >status
profiled 0 GPUPROF_DIR="$long" GPUPROF_STATUS="$PWD/status" drive "$@"
expect_equal "$(sed -n 's/^wrote //p' status)" "$long/$profile" "the path of 1,000 characters"
profiled 0 GPUPROF_DIR="$long/$profile" drive "$@"
expect_message "cannot write .*$profile: Not a directory"
