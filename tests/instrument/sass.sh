#!/bin/sh
# --sass through the life of a program. The real CUPTI and the stand-in must give the same counts.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
need drive straight
use_device
! on_gpu || lock_counters --shared
on_gpu || [ -e "$standin/libcupti.so.13" ] || skip "the CUDA toolkit has no cupti.h to build the stand-in with"
cubin=$cache/straight/straight.cubin
source=$sources/straight.cu

# expect_work N: the lines and the kernel's threads are those of N launches.
expect_work() {
    expect_equal "$(marked_count "$source" 'first call') $(marked_count "$source" inlined)" \
        "$((40 * $1)) $((80 * $1))" "a call, and the line that is inlined twice"
    expect_equal "$(counts "$profile" gpuprof.kernel:work | cut -d' ' -f2)" $((40 * $1)) "the threads"
}

# counted N [NAME=VALUE]... COMMAND...
counted() {
    wanted=$1
    shift
    echo "$*"
    rm -f "$profile"
    undisturbed 0 GPUPROF_SASS=1 "$@"
    expect_silence
    expect_work "$wanted"
}

step "lines, with those of a kernel that never ran at 0"
counted 1 drive init create module="$cubin" launch sum
expect_files "$profile" "$mapping"
expect_equal "$(marked_count "$source" never)" 0 "the line that never ran"
totals=$(counts "$profile" gpuprof.kernel:work)
expect_equal "$(echo "$totals" | awk '{ print ($3 >= 160), $3 / $4 }')" "1 20" "instructions, and active lanes"

step "without lines, the kernel's totals are the same, and are reported"
undisturbed 0 GPUPROF_SASS=1 drive init create module="$cache/straight/straight.bare.cubin" launch sum
expect_counts "$profile" gpuprof.kernel:work "$totals"
run 0 gpuprof report .
expect_line "$out" " 40 .* work\$"

step "unloads, contexts, resets and graphs"
counted 2 drive init create library="$cubin" launch unload module="$cubin" launch unload
counted 3 drive route=proc2 init create library="$cubin" launch create launch destroy retain launch
counted 2 drive init retain module="$cubin" launch reset retain module="$cubin" launch release
counted 2 drive init create stream module="$cubin" capture=0 launch end_capture replay replay sync
counted 1 drive init create module="$cubin" launch image=1 module="$cubin" stream capture=0 launch \
    image=0 unload end_capture
counted 2 drive init green module="$cubin" launch launch sync destroy_green
on_gpu || counted 2 STANDIN_DEVICES=2 drive init create library="$cubin" launch create=1 launch

step "graphs, by each route to their launch, and in a green context"
for route in dlsym proc2; do
    counted 3 drive route=$route init create stream module="$cubin" launch capture=0 launch launch=other \
        end_capture replay replay sync sum
    expect_uncounted
done
counted 2 drive init green stream module="$cubin" capture=0 launch end_capture replay replay sync destroy_green

step "counting goes on after a graph that cannot be counted, whose kernels are marked"
undisturbed 0 GPUPROF_SASS=1 drive init create stream module="$cubin" capture=0 launch launch=other end_capture \
    replay=4 capture=0 launch end_capture replay replay sync sum
expect_message "skipped some launches: --sass cannot count a graph that is for launch from the device"
expect_work 2
expect_uncounted other work

# The report has their counts as lower bounds, and no 0 for a line that may have run.
lcov_count() {
    sed -n "s/^DA:$(grep -n "// $1\$" "$source" | cut -d: -f1),//p" "$out"
}
run 0 gpuprof report . -f lcov
expect_equal "$(lcov_count 'first call'),$(lcov_count other),$(lcov_count never)" 80,,0 "the lines"
expect_equal "$(grep -c '^FNDA:0,other' "$out")" 0 "the entries of a function that may have run"
run 0 gpuprof report .
expect_line "$out" " 80\+ .* work\$"
expect_line "$out" " 80\+ +~80\+ .*// second call\$"
expect_line "$out" "2 kernels may have run while not counted.*: (work, other|other, work)"
expect_line "$out" "no total includes [0-9]+ unmeasured line"
run 0 gpuprof report . -f html -o html
expect_line "$(find html -name straight.cu.html)" ">~80\+</td>.*// first call"

step "a region is marked only for what ran in it"
undisturbed 0 GPUPROF_SASS=1 drive init create stream module="$cubin" capture=0 launch end_capture replay=4 \
    region launch dump sync
expect_work 1
expect_uncounted

step "a first launch beside a capture leaves that whole"
undisturbed 0 GPUPROF_SASS=1 drive init create stream module="$cubin" launch capture=0 launch aside=other \
    end_capture replay sync
expect_message "skipped some launches: CUPTI cannot count while another stream is being captured"
expect_work 2
expect_uncounted other
undisturbed 0 GPUPROF_SASS=1 drive init create stream module="$cubin" capture=0 launch threads=1 [ aside=other ] \
    join end_capture replay sync
expect_message "while another stream is being captured"
expect_uncounted other

step "regions, snapshots, threads and processes"
counted 2 drive init create module="$cubin" launch region launch launch dump launch
counted 200 GPUPROF_INTERVAL=0.01 drive init create module="$cubin" threads=4 [ repeat=50 [ launch sleep=1 ] ] join
rm "$profile"
profiled 137 GPUPROF_SASS=1 GPUPROF_INTERVAL=0.05 drive init create module="$cubin" launch sleep=1500 raise=9
expect_work 1
run 0 gpuprof-exec --sass drive fork [ init create module="$cubin" launch ] wait \
    init create module="$cubin" launch launch
expect_work 3

step "filters"
counted 2 GPUPROF_KERNELS=work drive init create module="$cubin" launch=other launch launch=other launch launch=other
expect_equal "$(marked_count "$source" other) $(counts "$profile" gpuprof.kernel:other)" "absent "
counted 3 GPUPROF_SKIP_KERNELS=other drive init create stream module="$cubin" launch=other capture=0 launch \
    end_capture replay launch=other replay launch sync
counted 1 GPUPROF_LIBRARIES=drive drive init create module="$cubin" launch
rm "$profile"
undisturbed 0 GPUPROF_SASS=1 GPUPROF_SKIP_LIBRARIES=drive drive init create module="$cubin" launch sum
expect_message "left out by the filters"

step "kernels that share a function, which CUPTI must not patch twice"
sharing=$cache/straight/sharing.cubin
expect_threads() {
    expect_equal "$(for kernel in work other; do counts "$profile" gpuprof.kernel:$kernel | cut -d' ' -f2; done | paste -sd' ')" \
        "$1" "the kernels' threads"
    rm "$profile"
}
undisturbed 0 GPUPROF_SASS=1 drive init create module="$sharing" launch launch=other launch launch sum
expect_silence
! on_gpu || expect_equal "$(marked_count "$sources/sharing.cu" shared)" 160 "the shared line"
expect_threads "120 40"
undisturbed 0 GPUPROF_SASS=1 GPUPROF_KERNELS=work drive init create library="$sharing" launch launch=other launch sum
expect_silence
expect_threads 80

step "and in graphs"
undisturbed 0 GPUPROF_SASS=1 drive init create stream module="$sharing" launch launch=other \
    capture=0 launch launch=other end_capture replay replay launch replay sync sum
expect_silence
! on_gpu || expect_equal "$(marked_count "$sources/sharing.cu" shared)" 360 "the shared line"
expect_threads "200 160"
undisturbed 0 GPUPROF_SASS=1 drive init create stream capture=0 module="$sharing" launch=other \
    end_capture replay launch replay sync sum
expect_silence
expect_threads "40 80"

step "a function is marked with a kernel that may have called it"
undisturbed 0 GPUPROF_SASS=1 drive init create stream module="$sharing" capture=0 launch=other end_capture \
    replay=4 launch sync sum
expect_uncounted other
expect_equal "$(for name in _Z3addj other work; do counts "$profile" gpuprof.uncounted:$name; done | paste -sd' ')" \
    "1 1 0" "the marks of the source functions"

step "whatever keeps CUPTI from counting gets one line, and the program runs on"
refused() {
    message=$1
    shift
    undisturbed 0 GPUPROF_SASS=1 "$@" drive init create module="$cubin" launch create module="$cubin" launch sum
    expect_message "$message"
    expect_equal "$(wc -l <"$err")" 1 "the number of messages"
}
refused "cannot open GPUPROF_CUPTI" GPUPROF_CUPTI="$scratch/absent.so"
refused "libm.so.6 cannot count machine code; install" GPUPROF_CUPTI=libm.so.6
if ! on_gpu; then
    refused "NVreg_RestrictProfilingToAdminUsers=0" STANDIN_CUPTI=forbidden
    refused "skipped work: CUPTI gave no counts" STANDIN_CUPTI=work
    expect_uncounted work
    refused "another tool is using CUPTI" STANDIN_CUPTI=taken
fi
run 2 gpuprof-exec --sass --instrument true
run 2 gpuprof-exec --sass --rescue true
