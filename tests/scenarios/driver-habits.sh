#!/bin/sh
# What the other tests take for granted about the driver, with no library preloaded. Passing both on
# the stand-in and on a GPU is what shows that the stand-in is faithful.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive plain
use_device
image=$cache/plain/work.fatbin

prints() {
    wanted=$1
    shift
    run 0 drive "$@"
    expect_equal "$(paste -sd, "$out")" "$wanted" "the output of: $*"
}

step "every form of image runs"
set -- init create
for form in ptx cubin fatbin zstd.fatbin lz4.fatbin ptx.fatbin; do
    set -- "$@" module="$cache/plain/work.$form" launch sum
done
prints "sum 80,sum 80,sum 80,sum 80,sum 80,sum 80" "$@"

step "a program of nvcc's runs, and a reset starts its globals afresh"
run 0 "$cache/plain/app" llprlp
expect_equal "$(paste -sd, "$out")" "sum 160,sum 80"

step "a library loads without a context, and has an instance in each"
prints "sum 160,sum 80" init library="$image" create=0 launch launch create=1 launch context=0 sum \
    context=1 sum

step "a copy cannot leave its global"
prints "copy_too_much: 1" init create module="$image" try copy_too_much

step "the driver is dead for exit handlers that are older than cuInit"
prints "at exit: 0,at exit: 4" atexit init create module="$image" atexit

step "a reset leaves the primary context retained but unusable"
prints "active 0,sync: 709,active 1,active 1,active 0" init retain reset active try sync \
    retain active release active release active

step "putting code on the device, or taking it off, waits for running kernels"
prints "query: 600,query: 600,query: 0,query: 0,query: 0" init create module="$image" stream \
    linger=1000 image=1 library="$image" try query image=0 find try query image=1 find try query \
    linger=300 image=2 module="$image" try query linger=300 image=0 unload try query

step "a fault sticks"
prints "sync: 700,launch: 700" init create module="$image" crash try sync try launch

step "waiting for the context ruins a capture, even a relaxed one"
prints "sync: 900,end_capture: 901" init create module="$image" stream capture=2 launch try sync \
    try end_capture

step "a forked child cannot use its parent's driver"
prints "sync: 3" init create fork [ try sync ] wait
