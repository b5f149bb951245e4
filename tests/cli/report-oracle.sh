#!/bin/sh
# Every line and branch count of a report is the one that llvm-cov gives.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
set -- counts-flow-22-frontend-O3 counts-flow-22-mcdc-O1
need "$@"
use_standin

# A line for each count, with its file. llvm-cov numbers the branches of a line in another order.
list_counts() {
    awk -F '[:,]' '$1 == "SF" { file = $2 }
        $1 == "DA" { print file, $2, $3 }
        $1 == "BRDA" { print file, $2, "branch", $5 + 0 }' "$1" | sort
}

# expect_llvm_counts FOLDER
expect_llvm_counts() {
    run 0 gpuprof merge "$1" -o device.profdata
    llvm-cov-22 export --format lcov "$1"/*.mapping.o --instr-profile device.profdata >llvm.info
    list_counts llvm.info >wanted
    [ "$(wc -l <wanted)" -gt 10 ] || fail "llvm-cov gave no counts"
    for counts in "$1" "device.profdata $(echo "$1"/*.mapping.o)"; do
        # shellcheck disable=SC2086 # Several words.
        run 0 gpuprof report --device --system-headers $counts -f lcov -o ours.info
        list_counts ours.info >ours
        expect_same ours wanted
    done
}

for built; do
    step "$built"
    run 0 gpuprof-exec -o prof "$cache/$built/app"
    expect_llvm_counts prof
    report_all 0 prof
done

step "a function that could be taken for an unused one"
clang++-22 -Wl,--build-id -fprofile-instr-generate -fcoverage-mapping "$sources/initialisers.cc" -o app
LLVM_PROFILE_FILE=host.profraw ./app
llvm-profdata-22 merge host.profraw -o host.profdata
llvm-cov-22 export --format lcov app --instr-profile host.profdata >llvm.info
run 0 gpuprof report host.profraw app -f lcov -o ours.info
expect_line ours.info '^DA:9,1$'
expect_equal "$(list_counts ours.info)" "$(list_counts llvm.info)"

for stored in "$top"/tests/release/*/profiles/cuda-*-coverage "$top"/tests/release/*/profiles/hip-*-coverage; do
    step "${stored#"$top"/}"
    expect_llvm_counts "$stored"
done
