#!/bin/sh
# Programs from nvcc get the known count of each line and branch.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need nvcc drive straight
use_device

for program in lines debug older relocatable; do
    step "$program"
    instrumented "$built/$program"
    expect_silence
    expect_files "$profile" "$mapping"
    expect_runs "$sources/lines.cu"
done

step "with -G, forced inlining adds up, and a line is not charged with the ways that join after it"
for program in forced forced-relocatable; do
    instrumented "$built/$program"
    expect_runs "$sources/debug.cu"
    expect_equal "$(marked_count "$sources/debug.cu" recursion)" 96 "three levels of a template"
    expect_counts "$profile" gpuprof.optimised:_Z6kernelPi 0
    expect_counts "$profile" gpuprof.optimised:_Z7tripledi
done
if ! on_gpu; then
    instrumented STANDIN_SM=120 "$built/forced-120"
    expect_runs "$sources/debug.cu"
fi

step "a function that only ran inlined has no heading or end that never ran"
instrumented "$built/uncalled"
expect_equal "$(for mark in heading body end; do marked_count "$sources/uncalled.cu" $mark; done | xargs)" "absent 16 absent"

step "branches, whichever way round the compiler put them"
instrumented "$built/lines"
linedump "$profile" >dump
grep -n 'jumps' "$sources/lines.cu" | sed 's/:.* jumps//; s/or //' | while read -r line one other; do
    expect_line dump "^branch .*/lines.cu $line ($one $other|$other $one)\$"
done
expect_equal "$(counts "$profile" _Z5firstPii | cut -d' ' -f1)" 128 "the kernel's entries"

step "launches and threads of kernels, and the mark of optimised code"
instrumented "$built/lines"
expect_equal "$(counts "$profile" gpuprof.kernel:_Z5firstPii | cut -d' ' -f1,2)" "1 128"
expect_counts "$profile" gpuprof.optimised:_Z5firstPii 0
instrumented "$built/debug"
expect_counts "$profile" gpuprof.optimised:_Z5firstPii

step "warps"
instrumented GPUPROF_DIVERGENCE=1 "$built/lines"
expect_runs "$sources/lines.cu"
expect_equal "$(counts "$profile" gpuprof.warps:_Z5firstPii | cut -d' ' -f1)" 4 "the kernel's warps"

step "without line information, the counts are those of the PTX beside the profile"
instrumented "$built/nolines"
expect_silence
ptx=$(echo nvptx64-nvidia-cuda.*.ptx)
expect_files "$profile" "$mapping" "$ptx"
expect_equal "$(line_count "$ptx" "$(grep -n 'call' "$ptx" | grep -v callseq | cut -d: -f1)")" 34 "the call"

step "modules that the driver links, whose cubin the program gets unchanged"
instrumented "$built/link" "$(cat "$built/caller.ptx")" "$(cat "$built/callee.ptx")"
expect_silence
expect_runs "$sources/linked.cu"

step "kernel filters"
note=$(grep -n 'out + 1' "$sources/lines.cu" | cut -d: -f1)
for filter in KERNELS=second 'KERNELS=nothing,space::*' 'KERNELS=_ZN5space*' SKIP_KERNELS=first; do
    instrumented "GPUPROF_$filter" "$built/lines"
    expect_equal "$(line_count lines.cu "$note") $(counts "$profile" _Z5firstPii)" "100 " "with $filter"
done

step "library filters"
for filter in SKIP_LIBRARIES=lines 'LIBRARIES=libother*' KERNELS=nothing; do
    instrumented "GPUPROF_$filter" "$built/lines"
    expect_message "no profile: .* was left out by the filters"
    expect_files
done
cp "$built/lines" libcublas.so.13
instrumented "$PWD/libcublas.so.13"
expect_message "left out by the filters"
instrumented 'GPUPROF_LIBRARIES=libcublas*' "$PWD/libcublas.so.13"
expect_runs "$sources/lines.cu"

step "no PTX"
instrumented "$built/cubin-only"
expect_message "cubin-only: it has no PTX .*--sass.*-gencode arch=compute_[0-9]+,code=compute_"
expect_files default.run
expect_line default.run '^skipped .*cubin-only: it has no PTX'

step "PTX of a newer version than the driver's"
instrumented drive init create module="$cache/straight/newer.fatbin" launch sum
expect_silence
expect_equal "$(marked_count "$sources/straight.cu" inlined)" 80 "the inlined line"
instrumented drive init create try module="$cache/straight/newer.ptx"
if on_gpu; then
    instrumented drive init create module="$cache/straight/unknown.fatbin" launch sum
    expect_message "its PTX has version 9.9, and this driver knows none after .*update the driver"
fi

step "advice for vendors' code and for JAX"
cp "$built/lines.so" libcudnn.so
cp "$built/lines.so" xla_cuda_plugin.so
set -- python3 -c 'import ctypes, sys; [ctypes.CDLL(name).main() for name in sys.argv[1:]]' "$PWD/libcudnn.so"
instrumented "$@"
expect_message "as vendors' code is.*--sass"
instrumented "$@" "$PWD/xla_cuda_plugin.so"
expect_message "XLA .JAX.*--sass"
