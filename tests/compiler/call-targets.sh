#!/bin/sh
# The targets of indirect calls are counted, reported, read by llvm-profdata, and promoted.
# shellcheck source=tests/lib/cuda.sh disable=SC2016,SC2086
. "${0%/*}/../lib/cuda.sh"
source=$top/tests/programs/cli/targets.cu

# targets-RELEASE[-rdc]
build_targets() {
    cuda_cc "$1" -O2 -gline-tables-only -fprofile-generate ${2:+-fgpu-rdc --offload-new-driver} "$source" $cudart -o app
}

kinds='22 22-rdc'
need targets-22 targets-22-rdc
use_device

for kind in $kinds; do
    step "clang $kind, over two processes"
    run 0 gpuprof-exec --strict -o prof sh -c '"$0" && "$0"' "$cache/targets-$kind/app"
    cp "$out" expected
    run 0 gpuprof report --device prof
    sed -n '/^Hottest indirect calls/,/^$/p' "$out" | awk '$4 == "kernel" { print $1, $2, $3, $5 }' >found
    expect_equal "$(paste -sd'|' found)" \
        "3,600 90.0% 1 square::area(int)|400 10.0% 1 line::area(int)|3,200 80.0% 2 twice(int)|800 20.0% 2 negate(int)"
    if on_gpu || [ "$kind" = 22-rdc ]; then continue; fi

    run 0 gpuprof merge prof -o device.profdata
    run 0 llvm-profdata-22 show --ic-targets --function=kernel device.profdata
    expect_line "$out" '\[ +0, _ZNK6square4areaEi, +3600 \]'
    expect_line "$out" '\[ +1, .*negatei, +800 \]'
    cuda_cc 22 -O2 -Xarch_device -fprofile-use=device.profdata -Rpass=pgo-icall-prom "$source" $cudart -o app 2>remarks
    expect_line remarks 'Promote indirect call to _ZNK6square4areaEi with count 3600 out of 4000'
    expect_line remarks 'Promote indirect call to .*twicei with count 3200 out of 4000'
    run 0 ./app
    expect_line expected "^$(cat "$out")\$"
done
