#!/bin/sh
# gpuprof_reset() and gpuprof_dump().
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend regions
use_device
app=$regions/static.$device

step "without the library they do nothing"
run 0 "$app" 'l[l]'
expect_equal "$(cat "$out")" "$(printf 'reset 0\ndump 0')"
expect_files

step "only regions count"
for case in 'l[ll]llll:2' '[l]ll[llll]l]:5' 'lr[ll:2' 'l[l[ll]lrl:2' 'l]ll:3'; do
    profiled 0 "$app" "${case%:*}"
    expect_silence
    expect_no_line "$out" ' (0|-1)$'
    expect_launches "${case#*:}"
done

step "a dump survives whatever follows"
profiled 137 "$app" 'll]lk'
expect_launches 2
expect_mark finished

step "a reset clears MC/DC bitmaps, in the file too"
profiled 0 "$app" 32
wanted=$(counts "$profile" decide)
profiled 0 "$app" 032
[ "$(counts "$profile" decide | sed 's/.* //')" != "${wanted##* }" ] || fail "the bitmaps do not differ"
for steps in '03[32]0' '0r0[32]' '0[3]0[2]'; do
    profiled 0 "$app" "$steps"
    expect_counts "$profile" decide "$wanted"
done

step "a reset takes back what snapshots saved, and leaves other processes' counts"
run 0 gpuprof-exec --interval 0.02 drive fork [ init create module="$image" launch ] wait \
    init create module="$image" launch launch sync sleep=300 region launch launch launch launch dump launch
expect_silence
expect_launches 5
expect_mark finished

step "a dump leaves a graph capture alone, and says that it could not wait"
undisturbed 0 drive init create module="$image" launch sync stream capture=0 launch dump end_capture replay
expect_message "graph capture"
expect_launches 2

step "a dump that cannot write says so"
touch file
profiled 0 GPUPROF_FILE=file/x.profraw "$app" 'l]'
expect_line "$out" 'dump -1'
expect_message "cannot write"
