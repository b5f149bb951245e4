#!/bin/sh
# This build merges and reports each release's profiles and mapping objects as that release did.
# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"
# shellcheck source=tests/lib/release.sh
. "$top/tests/lib/release.sh"
require llvm-profdata-22 llvm-cov-22

for release in $(releases); do
    fixtures=$top/tests/release/$release
    for recorded in "$fixtures"/counts/*; do
        name=${recorded##*/}
        step "$release, $name"
        raw_counts "$fixtures/profiles/$name" >counts
        read_counts "$fixtures/profiles/$name" >>counts
        expect_recorded counts "$name" .
        run 0 gpuprof inspect "$fixtures/profiles/$name"/*.profraw
        expect_silence
    done
done
