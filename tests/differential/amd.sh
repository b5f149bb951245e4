#!/bin/sh
# An AMD kernel keeps its waves and recursion its frames, wherever the code is generated.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"
require llvm-readelf-22
need hiphost
find_hip_clang 22
device_only='-w -O2 --cuda-device-only --no-gpu-bundle-output'
stock="-fprofile-instr-generate -fprofile-update=atomic"

# expect_waves N COMPILER...: by LLVM's own reckoning, and no counters are lost for it.
expect_waves() {
    waves=$1
    shift
    run 0 "$@" $hip_flags $device_only -S "$hip/crowded.hip" -o crowded.s
    expect_silence
    expect_line crowded.s "^; Occupancy: $waves\$"
}

# PROCESSOR WEIGHTS INLINING, the waves without counters, and those with clang's own.
while read -r target weights inlining plain_waves stock_waves; do
    step "$target, $inlining: a kernel keeps its waves, though clang alone would not keep them"
    set -- "$clang" --offload-arch="$target" -DWEIGHTS="$weights" -DINLINING="$inlining"
    expect_waves "$plain_waves" "$@"
    expect_waves "$stock_waves" "$@" $stock
    expect_waves "$plain_waves" gpuprof-cc "$@" $frontend
done <<END
gfx900 19 always_inline 9 8
gfx900 22 noinline 8 7
gfx1030 71 always_inline 12 10
gfx1100 87 always_inline 16 12
END

step "so does one whose work is in another file, which comes from a library"
# link_crowded LINK-LAUNCHER FLAG...: prints the kernel's vector registers.
link_crowded() {
    launcher=$1
    shift
    for part in 1 2; do
        gpuprof-cc "$clang" $hip_flags --offload-arch=gfx900 -O2 -w -fgpu-rdc --offload-new-driver "$@" \
            -DPART=$part -c "$hip/crowded.hip" -o $part.o
    done
    rm -f libweigh.a
    ar rc libweigh.a 1.o
    $launcher "$clang" $hip_flags --offload-arch=gfx900 -O2 -fgpu-rdc --offload-new-driver \
        -shared 2.o -L. -lweigh -o crowded.so
    python3 -c 'import sys; data = sys.stdin.buffer.read(); print(data[data.index(b".vgpr_count") + 11])' <crowded.so
}
# With 28 there is room for 9 waves, and with 29 for 8.
[ "$(link_crowded env)" -le 28 ] || fail "the plain kernel has too many registers"
[ "$(link_crowded env $(for_device $frontend))" -gt 28 ] || fail "the counters fit by themselves"
[ "$(link_crowded gpuprof-cc $(for_device $frontend) 2>"$err")" -le 28 ] || fail "the kernel has lost a wave"
expect_silence

# frame_of_walk COMPILER...
frame_of_walk() {
    run 0 "$@" $hip_flags --offload-arch=gfx900 $device_only -fstack-size-section -Xclang -fstack-size-section \
        -c "$hip/recursive.hip" -o walk.co
    llvm-readelf-22 --stack-sizes walk.co | awk '$2 ~ /walk/ { print $1 }'
}

step "a recursive function keeps its frame, unless it may grow"
plain_frame=$(frame_of_walk "$clang")
[ "$(frame_of_walk env GPUPROF_STACK_MAY_GROW=1 gpuprof-cc "$clang" $frontend)" -gt "$plain_frame" ] ||
    fail "the frame does not grow with counters"
expect_silence
expect_equal "$(frame_of_walk gpuprof-cc "$clang" $frontend)" "$plain_frame" "the frame"

use_rocm 6
# With clang 23, counters do not enlarge this frame.
for case in "22 -fno-gpu-rdc $frontend" "22 -fgpu-rdc $ir" "19 -fno-gpu-rdc $frontend"; do
    has_clang "${case%% *}" || continue
    step "the rest of its file counts exactly: clang $case"
    hip_cc $case -O2 "$cache/hiphost/drive.o" "$hip/recursive.hip" $libraries -o app 2>"$err"
    expect_message 'recursive.hip: walk and what is inlined into it get no counters'
    profiled_on_amd 0 LLVM_PROFILE_FILE=default.profraw ./app launch verify
    expect_message 'skipped walk of '
    expect_work "$amd_profile" 1
    expect_equal "$(counts "$amd_profile" walk)" "" "the counts of walk()"
    [ "${case##* }" != $ir ] || continue
    run 0 gpuprof report --device --format lcov . -o report.info
    expect_line report.info '^FNDA:100,triple$'
    expect_no_line report.info '^FNDA:.*,walk$'
done

step "a file that cannot do without any of its counters gets none, and the others keep theirs"
sed '/"work.hip"/s/work.hip/runtime.h/; /void recurse/,$d' "$hip/recursive.hip" >walk.hip
cat >caller.hip <<END
#include "work.hip"
extern "C" __device__ unsigned walk(const unsigned *p, int depth);
extern "C" __global__ void recurse(unsigned *p, int depth) { *p = walk(p, depth); }
END
hip_cc 22 -O2 -fgpu-rdc -I"$hip" $(for_device $frontend) -c walk.hip caller.hip
hip_cc 22 -O2 -w -fgpu-rdc --hip-link "$cache/hiphost/drive.o" walk.o caller.o $libraries -o app 2>"$err"
expect_message 'walk.hip: its device code gets no counters, since with them the stack frame of walk would grow'
profiled_on_amd 0 ./app launch verify
expect_message 'skipped walk of '
expect_work "$amd_profile" 1
