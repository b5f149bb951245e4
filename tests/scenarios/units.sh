#!/bin/sh
# Several translation units, with static, anonymous and template functions, and a kernel that
# the host registers but the image lacks.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
need units-whole units-rdc units-shared
use_device

# The records whose name matches, without the name and the hash.
matching() {
    profdump "$profile" | grep -E "^[^ ]*$1" | cut -d' ' -f3- | sort -n | paste -sd,
}

for linking in whole rdc shared; do
    step "$linking"
    undisturbed 0 "$cache/units-$linking/app"
    expect_silence
    expect_equal "$(cat "$out")" 0
    expect_files "$profile" "$mapping"
    expect_equal "$(matching nameless)" 10
    expect_equal "$(matching local_kernel)" 100
    expect_equal "$(matching twin)" "10 3,100 4"
    expect_equal "$(matching clamp)" "110 98"
    expect_equal "$(matching absent)" ""
    if [ $linking = rdc ]; then across="10 2"; else across="0 0"; fi
    expect_equal "$(matching across)" "$across"
done
