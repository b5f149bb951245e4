#!/bin/sh
# A bad image is skipped by name, the others are saved, and the program runs on.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
# shellcheck source=tests/lib/llvm-layouts.sh
. "$top/tests/lib/llvm-layouts.sh"
need drive images-22-frontend
use_device
bad=$scratch/bad
mkdir "$bad"

beside_a_good_one() {
    rm -f "$profile"
    undisturbed 0 drive init create module="$images/other.fatbin" launch=other image=1 "$@" \
        image=0 launch=other sync
    expect_launches 2 "$profile" other
}

# skipped NAME REASON: the driver takes the PTX on standard input, but its counters make no sense.
skipped() {
    step "$1"
    cat >"$bad/$1.ptx"
    beside_a_good_one module_file="$bad/$1.ptx" launch
    expect_message "skipped .*$1.ptx.*$2"
    expect_equal "$(counts "$profile" work)" ""
}

magic=0x46525047
symbols_ptx 99 >"$bad/in" && skipped future-symbols "version 99" <"$bad/in"
table_ptx 99 9 >"$bad/in" && skipped future-table "version 99" <"$bad/in"
table_ptx 11 8 >"$bad/in" && skipped odd-table "table" <"$bad/in"
table_ptx 11 7 1000000000000 >"$bad/in" && skipped huge-section "limit" <"$bad/in"
table_ptx 11 7 100000 >"$bad/in" && skipped long-section "" <"$bad/in"
table_ptx 11 7 16 >"$bad/in" && skipped short-section "counters" <"$bad/in"
symbols_ptx 10 | sed 's/{4, 0,/{99, 0,/' >"$bad/in" && skipped short-names "names" <"$bad/in"
symbols_ptx 10 | sed 's/0, 3, 0}/0, 4000000000, 0}/' >"$bad/in" && skipped huge-record "" <"$bad/in"
unit_ptx 77 $magic 10 0 0 0 0 0 0 0 0 0 0 0 >"$bad/in" && skipped future-unit "77" <"$bad/in"
unit_ptx 1 $magic 99 0 0 0 0 0 0 0 0 0 0 0 >"$bad/in" && skipped future-raw "version 99" <"$bad/in"
unit_ptx 1 $magic 10 0 56 0xffffffe0 0 0 0 0 0 0 0 0 >"$bad/in" && skipped huge-unit "" <"$bad/in"
unit_ptx 1 $magic >"$bad/in" && skipped short-unit "" <"$bad/in"

# The real driver may itself crash on what follows, and a sanitizer objects to the stand-in's reads.
! on_gpu && [ -z "${GPUPROF_TEST_CFLAGS:-}" ] || exit 0

refused() {
    for call in module library module_file; do
        beside_a_good_one try $call="$bad/image"
        [ ! -s "$err" ] || expect_message skipped
    done
}

for form in cubin fatbin zstd.fatbin; do
    size=$(wc -c <"$images/work.$form")
    step "$form, cut short at an unmapped page"
    for kept in 8 24 64 $((size / 2 & ~7)) $((size - 96)); do
        head -c $kept "$images/work.$form" >"$bad/image"
        refused
    done

    step "$form, with a huge number in each place of its headers"
    for offset in 8 20 24 32 40 56 72; do
        cp "$images/work.$form" "$bad/image"
        printf '\377\377\377\177' | dd of="$bad/image" bs=1 seek=$offset conv=notrunc status=none
        refused
    done
done

step "text that has no end"
printf '.version 8.0 ...' >"$bad/image"
refused
