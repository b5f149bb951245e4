#!/bin/sh
# Several devices share their triple's file.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend apps
use_standin
export STANDIN_DEVICES=3

step "the runtime on each device"
launches 6 "$apps/shared" 0l1ll2lllp
expect_files "$profile" "$mapping"

step "a reset of one device leaves the others alone"
launches 4 "$apps/shared" 0l1lr0lp1l

step "a library and a module on two devices, and a third that is left untouched"
launches 4 drive init library="$image" retain=0 launch retain=1 launch launch image=1 \
    module="$image" launch image=0 unload active=2
