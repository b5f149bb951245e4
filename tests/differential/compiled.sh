#!/bin/sh
# What the compilers' output alone shows: barriers, registers, frames and options are the plain build's.
# shellcheck disable=SC2086 # Variables that hold flags are meant to be split.
# shellcheck source=tests/lib/differential.sh
. "${0%/*}/../lib/differential.sh"
for subject in $subjects; do
    need "differential-$subject"
done
use_standin

assemble() {
    "$cuda/bin/ptxas" -v -arch="$architectures" "$cache/differential-$1/$2.ptx" -o /dev/null 2>"$2.log"
}

step "a kernel of 32 registers stays so, and a recursive function keeps its frame"
for mode in plain $clang_modes; do
    assemble grid $mode
    expect_at_most "$(registers $mode.log persistent)" 32 "the number of registers of $mode"
done
for mode in plain $clang_modes; do
    assemble stack $mode
    expect_at_most "$(frame $mode.log walk)" "$(frame plain.log walk)" "the frame of $mode"
done

step "none of that, nor a link within launch bounds, costs a function its counters"
for subject in $subjects; do
    expect_equal "$(cat "$cache/differential-$subject"/*.messages)" "" "what gpuprof-cc said of $subject"
done
profiled 0 "$cache/differential-bounds/frontend"
expect_equal "$(counts "$profile" advance | cut -d' ' -f1,2)" "256 1024" "the callee's first counts"

# barriers FILE KERNEL: in PTX, AMD's assembly or LLVM's IR.
barriers() {
    awk -v name="$2" '/^(\.visible \.entry|define|[a-z_]+:)/ && /rare_branches|short_loop/ { inside = index($0, name) }
        inside && /bar(rier)?\.sync|s_barrier|call.*barrier/ { count++ } END { print count + 0 }' "$1"
}

expect_barriers() {
    expect_equal "$(barriers "$1" rare_branches) $(barriers "$1" short_loop)" "1 1" "the barriers of $1"
}

built=$cache/differential-barrier
source=$differential/barrier.cu
step "no mode copies a barrier on NVIDIA, though clang alone would copy both"
for mode in plain $clang_modes; do
    expect_barriers "$built/$mode.ptx"
done
find_clang 22
cuda_flags="$clang_flags --offload-arch=$architectures -O3 -w --cuda-device-only"
"$clang" $cuda_flags -S -Xclang -fprofile-instrument-use=llvm \
    -Xclang -fprofile-instrument-use-path="$built/ir.profdata" "$source" -o unguarded.ptx
for kernel in rare_branches short_loop; do
    expect_at_most 2 "$(barriers unguarded.ptx $kernel)" "the least that shows the danger in $kernel"
done
gpuprof-cc "$clang" $cuda_flags -S -fprofile-instr-use="$built/frontend.profdata" "$source" -o frontend.ptx
expect_barriers frontend.ptx
gpuprof-cc "$clang" $cuda_flags -S -save-temps -fprofile-use="$built/ir.profdata" "$source" -o temps.ptx
expect_barriers temps.ptx

step "nor on AMD, nor in a link that knows nothing of gpuprof"
require opt-22
hip_flags="-x hip --offload-arch=gfx90a -nogpuinc -nogpulib -O3 -w --cuda-device-only"
hip_flags="$hip_flags --no-gpu-bundle-output -fprofile-instr-use=$built/frontend.profdata"
gpuprof-cc "$clang" $hip_flags -S "$source" -o amd.s
expect_barriers amd.s
for lto in lto thinlto; do
    set -- -fgpu-rdc -c -emit-llvm
    [ $lto = lto ] || set -- "$@" -foffload-lto=thin
    gpuprof-cc "$clang" $hip_flags "$@" "$source" -o $lto.bc
    opt-22 -S -passes="$lto<O3>" $lto.bc -o $lto.ll
    expect_line $lto.ll branch_weights
    expect_barriers $lto.ll
done

step "a function whose frame cannot be kept goes without counters, and the rest count exactly"
need counts-flow-22-ir-O3 counts-flow-22-frontend-O3
for mode in ir frontend; do
    flow="-O3 -isystem $cuda/include/cccl $(only_for device $mode) $programs/counts/flow.cu $cudart"
    cuda_cc 22 $flow -o flow 2>messages
    expect_line messages '^gpuprof-cc: flow.cu: .*even_walk.* no counters.*GPUPROF_STACK_MAY_GROW=1$'
    rm -f "$profile"
    profiled 0 GPUPROF_FILE=default.profraw ./flow
    expect_message 'skipped .*even_walk'
    grep -v even_walk "$cache/counts-flow-22-$mode-O3/counts" >wanted
    subject_counts "$profile" >found
    expect_same found wanted
done

# load SUBJECT: leaves what ptxas said of the code that ran in plain.log and load.log.
load() {
    export STANDIN_PTXAS="$cuda/bin/ptxas"
    run 0 env STANDIN_PTXAS_LOG=plain.log "$cache/differential-$1/nvcc" 3
    profiled 0 GPUPROF_INSTRUMENT=1 STANDIN_PTXAS_LOG=load.log "$cache/differential-$1/nvcc" 3
    expect_messages_of "$1"
    [ -s "$profile" ] || fail "$1 was not instrumented"
}

step "gpuprof-cc nvcc keeps registers and frames"
for mode in '' --coverage; do
    for subject in grid stack; do
        gpuprof-cc "$cuda/bin/nvcc" -arch="$architectures" $mode -ptx "$differential/$subject.cu"
        "$cuda/bin/ptxas" -v -arch="$architectures" $subject.ptx -o /dev/null 2>"$subject$mode.log"
    done
done
expect_line grid.ptx __gpuprof_plan_
expect_at_most "$(registers grid--coverage.log persistent)" 32 "the number of registers"
expect_at_most "$(frame stack--coverage.log walk)" "$(frame stack.log walk)" "the frame"

step "--instrument keeps registers"
load grid
expect_at_most "$(registers load.log persistent)" 32 "the number of registers"

step "--instrument keeps frames"
load stack
expect_at_most "$(frame load.log walk)" "$(frame plain.log walk)" "the frame"

step "or lets them grow, if asked"
profiled 0 GPUPROF_INSTRUMENT=1 GPUPROF_STACK_MAY_GROW=1 "$cache/differential-stack/nvcc" 3
expect_silence
expect_equal "$(line_count stack.cu 14)" 128 "the calls of walk()"

step "--instrument keeps the ptxas options of a fat binary"
load uncached
expect_line load.log '^options:.* -dlcm=cg'

step "an option that the driver refuses leaves the image alone"
cat >refusing <<END
#!/bin/sh
grep -q gpuprof "\$4" || exec "$cuda/bin/ptxas" "\$@"
echo "ptxas fatal : Unknown option" >&2
exit 255
END
chmod +x refusing
undisturbed 0 GPUPROF_INSTRUMENT=1 STANDIN_PTXAS="$PWD/refusing" "$cache/differential-uncached/nvcc" 3
expect_line "$err" '^gpuprof: skipped .*Unknown option'
[ ! -e "$profile" ] || fail "there is a profile"
