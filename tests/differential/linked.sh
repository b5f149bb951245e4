#!/bin/sh
# On NVIDIA, what only the link can tell: code that it generates, and whether another file recurses.
# shellcheck disable=SC2086,SC2046 # Variables that hold flags are meant to be split.
# shellcheck source=tests/lib/differential.sh
. "${0%/*}/../lib/differential.sh"
need counts-flow-22-frontend-O3 differential-leaf
use_standin
find_clang 22
counters=$(only_for device frontend)
lto="-O3 $relocatable -foffload-lto"

# relink NAME ARGUMENT...: builds NAME, and leaves what ptxas and nvlink said of it in NAME.log.
relink() {
    linked=$1
    shift
    cuda_cc 22 "$@" -Xoffload-linker -v $cudart -o "$linked" 2>"$linked.log"
}

step "with -foffload-lto a kernel keeps its blocks, and counts as in a link by clang alone"
relink plain $lto "$differential/grid.cu"
# With 40 there is room for 48 warps, and with 41 for 40.
expect_at_most "$(registers plain.log persistent)" 40 "the number of plain registers"
cuda_cc 22 $lto $counters -c "$differential/grid.cu"
relink fitted $lto grid.o
expect_at_most "$(registers fitted.log persistent)" 40 "the number of registers"
expect_no_line fitted.log '^gpuprof-cc'
grep -q __gpuprof_plan_ fitted || fail "the counters are not tuned"
"$clang" $clang_flags --offload-arch="$architectures" $lto grid.o $cudart -o unfitted
for program in fitted unfitted; do
    profiled 0 GPUPROF_FILE=$program.profraw ./$program 3
    expect_silence
    counts nvptx64-nvidia-cuda.$program.profraw persistent >$program.counts
done
expect_line fitted.counts '^32 256 '
expect_same fitted.counts unfitted.counts

step "and a recursive function its frame, also in OpenMP"
relink plain $lto "$differential/stack.cu"
relink counted $lto $counters "$differential/stack.cu"
expect_at_most "$(frame counted.log walk)" "$(frame plain.log walk)" "the frame"
GPUPROF_STACK_MAY_GROW=1 relink grown $lto $counters "$differential/stack.cu"
[ "$(frame grown.log walk)" -gt "$(frame plain.log walk)" ] || fail "the frame would not have grown"
for mode in plain frontend; do
    gpuprof-cc clang-22 -fopenmp --offload-arch="$architectures" --cuda-path="$cuda" -w -O3 -foffload-lto \
        -fopenmp-extensions -nogpulib -lomptarget $(only_for device $mode) -Xoffload-linker -v \
        "$top/tests/programs/openmp/recursive.c" -o openmp 2>$mode.log
done
expect_at_most "$(frame frontend.log walk)" "$(frame plain.log walk)" "the frame in OpenMP"

step "a function that does not fit goes without counters, and the rest count exactly"
relink flow $lto -isystem "$cuda/include/cccl" $counters "$programs/counts/flow.cu"
expect_line flow.log '^gpuprof-cc: flow.cu: .*even_walk.* no counters'
profiled 0 ./flow
expect_message 'skipped .*even_walk'
grep -v even_walk "$cache/counts-flow-22-frontend-O3/counts" >wanted
subject_counts "$profile" >found
expect_same found wanted

step "with MC/DC it takes the counters of its file along"
relink flow $lto -isystem "$cuda/include/cccl" $(only_for device mcdc) "$programs/counts/flow.cu"
expect_line flow.log '^gpuprof-cc: flow.cu: its device code gets no counters.*even_walk.* would grow'
profiled 0 ./flow
expect_message 'skipped .* other functions'
expect_same "$out" "$cache/counts-flow-22-frontend-O3/output"

step "a callee whose frame grows keeps its counters only in a program without recursion"
cuda_cc 22 -O2 $relocatable $counters -DCALLEE -c "$differential/bounds.cu" -o callee.o 2>"$err"
expect_silence
ar rc libcallee.a callee.o
relink bounds -O2 $relocatable $counters "$differential/bounds.cu" -L. -lcallee
expect_no_line bounds.log '^gpuprof-cc'
profiled 0 ./bounds
expect_silence
expect_equal "$(counts "$profile" advance | cut -d' ' -f1,2)" "256 1024" "the callee's first counts"
rm "$profile"
expect_line "$cache/differential-leaf/frontend.messages" '^gpuprof-cc: bounds.cu: .*the program may recurse'
profiled 0 "$cache/differential-leaf/frontend" 3
expect_message 'skipped advance '
expect_equal "$(counts "$profile" advance)" "" "the callee's counts"

step "a link that cannot tell takes the safe code"
"$clang" $clang_flags --offload-arch="$architectures" -O2 $relocatable "$differential/bounds.cu" \
    ../$((step_count - 1))/callee.o $cudart -o bounds
profiled 0 ./bounds
expect_message 'skipped advance '

step "a link that fails says why, once"
run 1 gpuprof-cc "$clang" $clang_flags --offload-arch="$architectures" $lto $counters "$differential/bounds.cu" \
    $cudart -o bounds
expect_equal "$(grep -c "Undefined reference to 'advance'" "$err")" 1 "the number of such errors"
expect_no_line "$err" '^gpuprof-cc'
expect_files
