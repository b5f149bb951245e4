#!/bin/sh
# Threads that load and unload at once, and one that exits in the middle of it.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive images-22-frontend
use_device

step "32 threads, to their end"
launches 192 drive init create threads=32 [ repeat=3 [ module="$image" launch unload \
    library="$image" launch unload ] ] join

step "threads with contexts of their own"
launches 8 drive init library="$image" threads=4 [ repeat=2 [ create launch destroy ] ] join

step "exit while 32 threads are busy"
rounds="1 5 10 20 35 50 75 100"
! on_gpu || rounds="20 100"
for delay in $rounds; do
    rm -f "$profile"
    status=0
    timeout -k 5 120 env LD_PRELOAD="$shim" drive init create module="$images/other.fatbin" launch=other sync \
        threads=32 [ repeat=1000000 [ module="$image" launch unload library="$image" launch unload ] ] \
        sleep="$delay" exit=3 || status=$?
    # The real driver's destructor frees what the threads still use, so about one such exit in ten
    # ends in SIGABRT or SIGSEGV without gpuprof too. The profile is written before that.
    case $device:$status in
    *:3 | gpu:134 | gpu:139) ;;
    *) fail "status $status" ;;
    esac
    expect_launches 1 "$profile" other
    expect_equal "$(counts "$profile" work | awk 'NR > 1')" "" "a second record"
done
