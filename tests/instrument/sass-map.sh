#!/bin/sh
# How --sass reads the line tables, loops and calls of cubins, with counts that sassdump makes up.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
require_cuda
need straight relocatable
source=$sources/inlined.cu

compile_units() {
    for unit in 1 2 3; do
        with_nvcc -arch="$target" -lineinfo -rdc=true -ptx -DUNIT=$unit "$source" -o $unit.ptx
    done
}

link_and_count() {
    for unit in 1 2 3; do
        "$cuda/bin/ptxas" -arch="$target" -lineinfo -c $unit.ptx -o $unit.cubin
    done
    "$cuda/bin/nvlink" -arch="$target" 1.cubin 2.cubin 3.cubin -o linked.cubin
    run 0 sassdump linked.cubin "$profile"
    run 0 gpuprof report --format lcov "$profile"
    calls=$(sed -n 's/^FNDA://p' "$out" | c++filt -p | sed 's/_INTERNAL.*:://' | LC_ALL=C sort -t, -k2 | paste -sd' ')
}

for target in sm_75 sm_86 sm_90 sm_120; do
    step "$target"
    compile_units
    link_and_count
    expect_equal "$(marked_count "$source" body) $(marked_count "$source" call)" "10 1" "a loop, and the call that it begins"
    expect_equal "$(marked_count "$source" 'call in a loop')" 10 "a call that begins its caller's loop"
    expect_equal "$calls" "1,begins_with_its_loop 1,cube 1,looping 1,one 1,seventh 1,square 1,three 1,two" "the calls"
done

step "names that no instruction has are passed over, and a name that might be either is not guessed"
target=sm_90
compile_units
for unit in 1 2; do
    sed -i '/\.debug_str/,$s/}/.b8 85,0\n}/' $unit.ptx
done
link_and_count
expect_equal "$calls" "1,begins_with_its_loop 1,inlined 1,looping 1,one 1,seventh 1,square 1,three 1,two" "the calls"

step "the linker's copy of a function has that function's name"
with_nvcc -arch=$target -lineinfo -rdc=true -dlink -cubin "$sources/cloned.cu" -o cloned.cubin
grep -aq 'leafPii[$][0-9]' cloned.cubin || fail "nvlink made no copy"
run 0 sassdump cloned.cubin "$profile"
run 0 gpuprof report --format lcov "$profile"
expect_equal "$(sed -n 's/^FNDA:.*,\(.*leaf\)/\1/p' "$out")" _Z4leafPii

step "with -G, what follows an if is not its last line's"
with_nvcc -arch=$target -G -cubin "$sources/joins.cu" -o joins.cubin
run 0 sassdump joins.cubin "$profile"
expect_equal "$(marked_count "$sources/joins.cu" 'passed over') $(marked_count "$sources/joins.cu" 'both ways')" "0 1"

step "with -G, the copies of a function that is forced inline add up, also after a link"
for target in sm_75 sm_90 sm_120; do
    with_nvcc -arch=$target -G -rdc=true -dlink -cubin "$sources/cloned.cu" "$sources/debug.cu" -o forced.cubin
    run 0 sassdump forced.cubin "$profile"
    expect_equal "$(line_count debug.cu 7) $(line_count debug.cu 14)" "6 2" "on $target, leaf and middle"
done

step "kernels that share functions, that others launch, or that control graphs"
expect_equal "$(sassdump "$cache/straight/straight.cubin" "$profile")" "0 none"
expect_equal "$(sassdump "$cache/straight/sharing.cubin" "$profile")" "2 none"
expect_equal "$(sassdump "$cache/relocatable/nested.cubin" "$profile")" "0 _Z5childv"
with_nvcc -arch=sm_90 -lineinfo -DCONTROL -cubin "$sources/graphs.cu" -o whole.cubin
with_nvcc -arch=sm_90 -lineinfo -DCONTROL -rdc=true -dlink -cubin "$sources/graphs.cu" -o linked.cubin
for cubin in whole linked; do
    run 0 sassdump $cubin.cubin "$profile"
    expect_line "$out" " cudaGraph(Launch|SetConditional)$"
done
