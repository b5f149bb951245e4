#!/bin/sh
# Programs that were linked from relocatable device code (-rdc).
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need relocatable
use_device

step "two units, with a variable and a function pointer between them"
instrumented "$cache/relocatable/whole"
expect_silence
expect_runs "$sources/units.cu"

step "a unit without PTX is linked as it is, and named"
instrumented "$cache/relocatable/partial"
expect_message "part of .*partial .the unit that defines .*(twice|square).*linked without counters"
expect_equal "$(counts "$profile" _Z6parentv | cut -d' ' -f1) $(counts "$profile" _Z5twicei)" "40 "

if on_gpu; then
    step "launches from the device"
    instrumented "$cache/relocatable/nested"
    expect_silence
    expect_runs "$sources/units.cu"
    expect_equal "$(marked_count "$sources/units.cu" 'nested 15')" 15 "the child's line"
fi
