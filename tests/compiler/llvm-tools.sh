#!/bin/sh
# Stock llvm-profdata, llvm-cov and clang read what gpuprof writes.
# shellcheck disable=SC2086 # Variables that hold flags are meant to be split.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
require llvm-profdata-22 llvm-cov-22
need drive counts-flow-22-mcdc-O1 counts-flow-22-ir-O2
use_standin
export GPUPROF_FILE=default.profraw

# lcov_line FILE TEXT: the count of the source line that has the text.
lcov_line() {
    line=$(grep -nF "$2" "$programs/counts/flow.cu" | head -n 1 | cut -d: -f1)
    sed -n "/^SF:.*flow.cu/,/^end_of_record/s/^DA:$line,//p" "$1"
}

for built in 22-mcdc-O1 23-mcdc-O3; do
    has_clang "${built%%-*}" || continue
    need counts-flow-$built
    step "llvm-cov with the mapping of $built"
    profiled 0 GPUPROF_RAW_VERSION=10 "$cache/counts-flow-$built/app"
    run 0 llvm-profdata-22 merge "$profile" -o merged
    expect_silence
    run 0 llvm-cov-22 export --format=lcov -instr-profile=merged "$mapping"
    expect_silence
    # 2 blocks of 63 threads, 3 rounds.
    expect_equal "$(lcov_line "$out" 'total += choose(self + i)')" 378
    expect_equal "$(lcov_line "$out" 'total += never_called')" 0
    run 0 llvm-cov-22 show --show-mcdc -instr-profile=merged "$mapping" -name=all_three
    expect_line "$out" "MC/DC Coverage for Decision: 100.00%"
done

step "llvm-profdata agrees with the tests' own dumper, and accepts empty value data"
profiled 0 "$cache/counts-flow-22-ir-O2/app"
run 0 llvm-profdata-22 show --all-functions --counts --ic-targets "$profile"
expect_silence
expect_line "$out" "Instrumentation level: IR"
awk '/^  [^ ].*:$/ { name = substr($1, 1, length($1) - 1) }
     /Block counts/ { gsub(/.*\[|[],]/, ""); print name, $0 }' "$out" | sort >theirs
profdump "$profile" | grep -v '^#' | cut -d' ' -f1,3- | sort >ours
expect_same ours theirs

step "clang uses the profile for device code, without a warning"
llvm-profdata-22 merge "../$((step_count - 1))/$profile" -o merged
cuda_cc 22 -O2 -fprofile-use=merged --cuda-device-only -S -emit-llvm "$programs/counts/flow.cu" \
    -o flow.ll 2>"$err"
expect_silence
# The kernel "branches" was entered by 126 threads.
expect_line flow.ll '"function_entry_count", i64 126'
expect_line flow.ll '"branch_weights"'

for version in 22 23; do
    has_clang $version || continue
    step "clang $version's own runtime reads the file"
    cuda_cc $version -O1 $coverage -fcoverage-mcdc --cuda-device-only -S "$programs/merge.cu" -o merge.ptx
    "$clang" -x c++ $coverage -fcoverage-mcdc "$programs/merge.cu" -o merge
    profiled 0 drive init create module=merge.ptx launch
    expect_kind "$profile" $((version - 12)) frontend
    LLVM_PROFILE_FILE=theirs.profraw ./merge <"$profile"
    profdump "$profile" >ours
    profdump theirs.profraw >theirs
    expect_line ours '^wanted [0-9a-f]+ 200 .* bitmap '
    expect_same ours theirs
done
