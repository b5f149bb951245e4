#!/bin/sh
# --rescue: the counts of finished kernels outlive the program, and count once.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend regions
use_device
app=$regions/static.$device

# rescued STATUS LAUNCHES [OPTION]... COMMAND...
rescued() {
    rescued_status=$1 rescued_launches=$2
    shift 2
    echo "$*"
    rm -f "$profile"
    run "$rescued_status" gpuprof-exec --rescue "$@"
    own_messages
    expect_message "rescued the counts of process [0-9]+ into .*$profile"
    expect_launches "$rescued_launches"
    expect_mark unfinished
    expect_files "$profile" "$mapping"
}

step "an illegal access"
rescued 0 3 "$app" lllsfs
expect_equal "$(cat "$out")" "$(printf 'sync 0\nsync 700')"
rescued 99 2 drive init create module="$image" launch launch sync crash sync

step "SIGKILL, also after a device reset"
rescued 137 2 "$app" llsk
rescued 137 7 "$regions/shared" lrllrllllsk

step "a clean run counts once, and is not marked"
run 0 gpuprof-exec --rescue --strict "$app" lrllrllll
expect_silence
expect_launches 7
expect_mark finished

step "a kernel that hangs"
start gpuprof-exec --rescue drive init create module="$image" launch sync linger=100000 say=up sync
eventually expect_line "$out" up
kill -TERM $started
finish 143
expect_launches 1
expect_mark unfinished

step "with snapshots, unloads, reloads and ended contexts"
rescued 134 5 --interval 0.05 drive init create library="$image" launch sync await="$profile" unload \
    module="$image" launch destroy retain library="$image" launch reset retain launch launch sync raise=6

step "an image loaded before its context, and during a capture"
rescued 137 2 drive init library="$image" create launch stream capture=0 image=1 \
    module="$images/other.fatbin" image=0 launch end_capture replay sync raise=9

step "--instrument"
run 137 gpuprof-exec --rescue --instrument "$regions/plain" lrllsk
profdump "$profile" >rescued
run 0 gpuprof-exec --instrument "$regions/plain" lrlls
profdump "$profile" >clean
expect_line clean '^work .* 120( |$)'
expect_same rescued clean

step "a region"
rescued 137 2 "$app" 'l[llsk'
run 137 gpuprof-exec --rescue "$app" 'l[ll]llllsk'
expect_launches 2
expect_mark finished
