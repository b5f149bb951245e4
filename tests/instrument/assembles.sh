#!/bin/sh
# The PTX that nvcc and clang make of the test programs still assembles once it has counters.
# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"
find_clang 22

# assembles PTX OPTION...: for ptxas.
assembles() {
    grep -q "^[^/]*\.entry" "$1" || return 0
    run 0 rewrite "$1"
    shift
    cp "$out" counted.ptx
    expect_line counted.ptx 'red.global.add.u64 \[%gp_p'
    run 0 "$cuda/bin/ptxas" -arch=sm_90 "$@" counted.ptx -o counted.cubin
}

for source in "$sources"/*.cu "$programs"/*.cu "$programs"/counts/*.cu "$top"/tests/bench/*.cu; do
    ! grep -q __nvvm_ "$source" || continue # It is written to do without the toolkit's headers.
    step "${source#"$top"/}"
    with_nvcc -w -arch=sm_90 -lineinfo -I"$top/include" -ptx "$source" -o nvcc.ptx
    assembles nvcc.ptx -O1 -c
    # For CUDA, clang has neither managed variables nor the cooperative groups of clusters.
    ! grep -qE '__managed__|this_cluster' "$source" || continue
    # shellcheck disable=SC2086 # The flags are several words.
    "$clang" $clang_flags -w -O2 -gline-tables-only --offload-arch=sm_90 -isystem "$cuda/include/cccl" \
        -I"$top/include" --cuda-device-only -S "$source" -o clang.ptx
    assembles clang.ptx -O1 -c
done

step "for an older device, and with full debug information"
with_nvcc -w -arch=sm_75 -G -ptx "$programs/counts/flow.cu" -o debug.ptx
expect_line debug.ptx '\.entry'
assembles debug.ptx -O0
