#!/bin/sh
# The PGO loop for CUDA: counts from the device come back as branch weights in its IR.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
use_standin

# ir RELEASE device|host SOURCE FLAG...: compiles one side to $scratch/ir.ll.
ir() {
    ir_release=$1 ir_side=$2
    shift 2
    cuda_cc "$ir_release" -O1 -fno-inline -S -emit-llvm --offload-"$ir_side"-only "$@" -o "$scratch/ir.ll" 2>"$err" ||
        fail "$(cat "$err")"
}

# expect_weights PATTERN: either way round.
expect_weights() {
    expect_line "$scratch/ir.ll" "\"branch_weights\", i32 ($1, i32 $2|$2, i32 $1)\}"
}

# Front-end weights are one more than the counts.
while read -r release generate use extra; do
    has_clang "$release" || continue
    step "clang $release: $generate, then $use"
    cp "$sources/weights.cu" .
    # shellcheck disable=SC2086 # Several words.
    cuda_cc "$release" -O1 -fno-inline "$generate" weights.cu $cudart -o app
    run 0 gpuprof-exec --strict -o prof ./app
    run 0 gpuprof merge prof -o device.profdata
    expect_silence
    run 0 gpuprof merge prof --host -o host.profdata

    set -- -Xarch_host "$use=host.profdata" -Xarch_device "$use=device.profdata"
    ir "$release" device weights.cu "$@"
    expect_silence
    expect_weights $((10 + extra)) $((86 + extra))
    ir "$release" host weights.cu "$@"
    expect_silence
    expect_weights $((2 + extra)) $((13 + extra))
    expect_no_line "$scratch/ir.ll" "branch_weights.* $((86 + extra))[,}]"

    # shellcheck disable=SC2086
    cuda_cc "$release" -O1 -fno-inline "$@" weights.cu $cudart -o app 2>"$err"
    expect_silence
    run 0 ./app

    echo "== a bare flag reaches the device too, and a stale profile gets a warning"
    ir "$release" device weights.cu "$use=device.profdata" -DCHANGED
    expect_line "$err" 'warning: .*(hash mismatch|out of date)'
done <<'END'
22 -fprofile-generate -fprofile-use 0
22 -fprofile-instr-generate -fprofile-instr-use 1
23 -fprofile-generate -fprofile-use 0
END
