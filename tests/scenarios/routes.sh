#!/bin/sh
# Every way to reach the driver and to load an image gives the same counts.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need drive plain images-22-frontend apps
use_device

step "each route to the driver, with each kind of teardown"
for route in link default dlsym proc1 proc2 per-thread; do
    launches 4 drive route=$route init create module="$image" launch unload \
        library="$image" launch destroy retain launch reset retain launch
done
expect_files "$profile" "$mapping"

step "each call that loads"
launches 6 drive init create module="$image" launch module_ex="$image" launch \
    module_fatbin="$image" launch module_file="$image" launch library="$image" launch \
    library_file="$image" launch sum

step "each form of image, from a file and from a buffer that is gone at once"
for form in ptx cubin zstd.fatbin lz4.fatbin ptx.fatbin; do
    launches 3 drive init create module="$images/work.$form" launch image=1 \
        library="$images/work.$form" launch image=2 module_file="$images/work.$form" launch
done

step "a cubin with no PTX anywhere"
if on_gpu; then
    launches 1 drive init create module="$images/work.bare.cubin" launch
else
    launches 0 drive init create module="$images/work.bare.cubin"
fi

step "the shared and the static runtime, and a stripped program"
for app in shared "static.$device" stripped; do
    launches 2 "$apps/$app" llp
    expect_equal "$(cat "$out")" "sum 160"
done

step "code without counters is explained in one line"
undisturbed 0 "$cache/plain/app" lp
expect_message "no counters.*gpuprof-cc"
expect_files

step "an image without counters beside one with them"
launches 1 drive init create module="$cache/plain/work.fatbin" launch module="$image" launch

step "using the driver without loading code is not worth a word"
undisturbed 0 drive init create sync destroy
expect_silence
expect_files
