#!/bin/sh
# What cuda.h says of calls that look like the end of a context, and need not be.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend
use_device

step "cuCtxDetach ends a context only when no attachment is left"
launches 3 drive init create module="$image" launch attach detach launch launch detach

step "a release that is not the last leaves a graph capture alone"
launches 2 drive init route=unseen retain route=link retain module="$image" launch sync stream capture=0 \
    launch release end_capture replay
