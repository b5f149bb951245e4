#!/bin/sh
# report and merge on counts from --instrument and --divergence, for a kernel whose answer is known.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
use_standin

step "lanes wasted"
cp "$sources/diverge.cu" .
"$cuda/bin/nvcc" -arch="$architectures" -lineinfo -cudart shared diverge.cu -o app
run 0 gpuprof-exec --divergence --strict -o prof ./app
run 0 gpuprof report prof --divergence
cat "$out"
expect_silence
expect_line "$out" '^ +1,240 +40 +40 +1\.0 +diverge\.cu:12 '
expect_line "$out" '^ +24 +40 +2 +20\.0 +diverge\.cu:16 '
expect_no_line "$out" 'diverge\.cu:8 '
run 0 gpuprof report prof --divergence -f json
expect_equal "$(json "$out" '[(s["threads"], s["warps"], s["lanes_wasted"]) for s in j["sites"] if s["line"] == 8]')" \
    '[(128, 4, 0)]'

echo "== the same profile as coverage"
run 0 gpuprof report prof -f lcov -o a.info -f html -o html -f text
cat "$out"
expect_silence
expect_equal "$(line_count a.info "$PWD/diverge.cu" 12)" 40
expect_line "$out" ' +128 +128 +device +kernel\(int\)$'
expect_no_line "$out" warps:

echo "== it is kept from the compiler"
run 0 gpuprof merge prof -o a.profdata
expect_message 'no compiler can'

step "without line information, the source is the PTX"
"$cuda/bin/nvcc" -arch="$architectures" -cudart shared "$sources/diverge.cu" -o app
run 0 gpuprof-exec --divergence -o prof ./app
mv prof moved
run 0 gpuprof report moved --divergence -f text
cat "$out"
expect_silence
expect_line "$out" '^ +1,240 +40 +40 +1\.0 +.*\.ptx:[0-9]+ +st\.volatile'
run 0 gpuprof report moved -f html -o html
expect_silence
