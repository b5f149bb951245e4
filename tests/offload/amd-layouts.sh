#!/bin/sh
# Code objects that clang made without gpuprof-cc: each layout, damage, and misleading counts.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

need hiphost stockhip-frontend stockhip-ir
export LLVM_PROFILE_FILE=default.profraw
use_rocm 6

# compile VERSION FLAG...: work.hip to work.ll.
compile() {
    find_hip_clang "$1"
    shift
    $clang $hip_flags --offload-arch=$processor --cuda-device-only -O2 -S -emit-llvm "$@" \
        "$hip/work.hip" -o work.ll
}

# link [OBJECT]: work.ll to work.co.
link() {
    $clang -cc1 -triple amdgcn-amd-amdhsa -target-cpu $processor -mrelocation-model pic -O2 \
        -disable-llvm-passes -emit-obj work.ll -o work.o
    ld.lld-22 -shared --no-undefined work.o "$@" -o work.co
}

# A table is all that tells where sections of other names are.
hide_sections() {
    llvm-objcopy-22 $(for name in data cnts ucnts names; do
        echo "--rename-section __llvm_prf_$name=hidden_$name"
    done) work.co
}

# ROCr 5 cannot load a stripped code object, and 6 only if told to use its dynamic symbols.
strip_work() {
    if has_rocm 6 "stripped code objects"; then llvm-strip-22 work.co; fi
}

run_work() {
    profiled_on_amd 0 LOADER_USE_DYNSYM=1 "$cache/hiphost/direct" "${1:-work.co}" 1 1
}

# compile23 FLAG...: with the functions that LLVM's device runtime would supply.
compile23() {
    find_hip_clang 23
    $clang -cc1 -triple amdgcn-amd-amdhsa -target-cpu $processor -mcode-object-version=4 -O2 \
        -emit-llvm-bc ${sampling:-} -x c "$top/devlib/offload.c" -o runtime.bc
    compile 23 -Xclang -mlink-bitcode-file -Xclang runtime.bc "$@"
}

if has_clang 19; then
    step "clang 19: sections only"
    compile 19 -Xclang -fprofile-instrument=clang -Xclang -fprofile-update=atomic
    link
    run_work
    expect_silence
    expect_kind "$amd_profile" 10 frontend
    expect_work "$amd_profile" 1
fi

for kind in frontend ir; do
    step "clang 22, stripped: $kind"
    cp "$cache/stockhip-$kind/work.co" .
    strip_work
    run_work
    expect_silence
    expect_kind "$amd_profile" 10 $kind
    expect_work "$amd_profile" 1
done

step "MC/DC, and a report from the saved mapping alone"
run_work "$cache/stockhip-frontend/work.co"
llvm-profdata-22 merge "$amd_profile" -o merged.profdata
run 0 llvm-cov-22 show --show-mcdc amdgcn-amd-amdhsa.default.mapping.o -instr-profile merged.profdata
expect_line "$out" '\| +100\| +results\[i\] = triple'
expect_line "$out" '\{ F,  -  = F +\}'
expect_line "$out" '\{ T,  T  = T +\}'
expect_no_line "$out" '\{ T,  F '

step "a table of seven pointers"
compile 22 $ir -fprofile-update=atomic
clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -mcode-object-version=4 -nogpulib -c "$hip/table.c"
link table.o
hide_sections
strip_work
run_work
expect_silence
expect_kind "$amd_profile" 10 ir
expect_work "$amd_profile" 1

if has_clang 23; then
    step "clang 23: a table of nine pointers, with uniform counters"
    compile23 $ir -mllvm -offload-pgo-sampling=0
    link
    hide_sections
    run_work
    expect_silence
    expect_kind "$amd_profile" 11 ir
    expect_work "$amd_profile" 1
    expect_counts "$amd_profile" work 256 100 100 uniform 256 0 0

    step "clang 23 samples by default"
    sampling=-DGPUPROF_SAMPLING compile23 $ir
    link
    run_work
    expect_message "the device code of .*work.co counts only a sample of its blocks"
    expect_counts "$amd_profile" work 64 32 32 uniform 64 0 0
fi

# It knows only ROCm 6's layout of a device's properties.
if has_clang 23 && has_rocm 6 "clang 23's own collector"; then
    step "clang 23's own collector writes too, and nothing counts twice"
    compile23 $frontend -mllvm -offload-pgo-sampling=0 -cuid=unit
    # LLVM's device runtime would define this.
    sed -i 's/^\(@__llvm_profile_raw_version =\) external \(.* i64\)/\1 \2 11/' work.ll
    link
    clang-offload-bundler-22 -type=o -input=/dev/null -input=work.co -output=work.bundle \
        -targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900
    $clang $hip_flags --offload-arch=gfx900 --cuda-host-only $frontend -cuid=unit -c "$hip/work.hip" \
        -Xclang -fcuda-include-gpubinary -Xclang work.bundle -o host.o
    hip23_link env $frontend "$cache/hiphost/drive.o" host.o -o app
    on_amd 0 $plain_names gpuprof-exec -o prof ./app launch verify
    expect_work "prof/$amd_profile" 1
    # It collects only the kernels.
    expect_equal "$(counts prof/gfx900*.profraw work)" "$(counts "prof/$amd_profile" work)" "its counts"
    run 0 gpuprof merge prof -o merged.profdata
    run 0 llvm-profdata-22 show --function=work merged.profdata
    expect_line "$out" 'Function count: 256$'
    run 0 gpuprof report --format lcov prof -o report.info
    expect_line report.info '^FNDA:256,work$'
fi

step "increments that are not atomic"
compile 22 $frontend
link
run_work
expect_message "the device code of .*work.co does not count atomically"
expect_calls "$amd_profile" triple 4

# damage SECTION FIELD VALUE: sets a field of the section's header, given by its offset.
damage() {
    python3 - "$@" "$(llvm-readelf-22 -SW work.co | sed -n "s/^ *\[ *\([0-9]*\)\] $1 .*/\1/p")" <<'END'
import struct, sys
image = bytearray(open("work.co", "rb").read())
headers, = struct.unpack_from("<Q", image, 40)
struct.pack_into("<Q", image, headers + 64 * int(sys.argv[4]) + int(sys.argv[2]), int(sys.argv[3], 0))
open("work.co", "wb").write(image)
END
}

skipped_alone() {
    profiled_on_amd 0 "$cache/stockhip-frontend/app" load=work.co call verify unload launch verify
    expect_message "skipped .*: $1"
    expect_work "$amd_profile" 1
}

step "a section that lies outside the code object"
cp "$cache/stockhip-frontend/work.co" .
damage __llvm_prf_bits 16 0x700000000
skipped_alone "a profile section lies outside"

step "records that point outside the counters"
cp "$cache/stockhip-frontend/work.co" .
damage __llvm_prf_cnts 32 8
skipped_alone ".*counters"

step "a raw version from the future"
compile 22 $ir -fprofile-update=atomic
sed -i 's/72057594037927946/72057594037928035/' work.ll
link
skipped_alone ".*99"
