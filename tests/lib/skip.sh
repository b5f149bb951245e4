# shellcheck shell=sh disable=SC2034,SC2154
# What a test does when the machine or the build lacks something. The variables are test.sh's.

# skip REASON: it also says how to mend that.
skip() {
    echo "SKIP: $*"
    exit 77
}

# can_test PART CHECK...: whether the test can do PART. If CHECK would skip, the log names the part
# with that reason, and the test goes on without it. A pack takes only whole tests.
can_test() {
    tested_part=$1
    shift
    case ${GPUPROF_TEST_PACK:-} in
    run) return 0 ;;
    prepare) "$@" && return ;;
    esac
    part_reason=$("$@") && return
    [ $? = 77 ] || fail "cannot tell whether to test $tested_part: $part_reason"
    echo "SKIP PART: $tested_part: ${part_reason#SKIP: }"
    return 1
}

require() {
    missing=$(missing_programs "$@")
    [ -z "$missing" ] || skip "install $missing"
}

# require_library FILE PACKAGE: the C compiler can find it.
require_library() {
    [ -e "$(cc -print-file-name="$1")" ] || skip "install $1 (Debian: $2)"
}

# require_toolchain VARIABLE WHAT: the variable names one of those in scripts/toolchains.sh.
require_toolchain() {
    eval "[ -d \"\${$1:-}\" ]" ||
        skip "set $1 to the prefix of $2, or install micromamba for scripts/check to fetch it"
}

require_openmp19() {
    require clang-19
    [ -d "$GPUPROF_TEST_OPENMP19" ] || skip "set GPUPROF_TEST_OPENMP19 to where Debian's" \
        "libomp-19-dev and libomp5-19 are unpacked, as scripts/check does"
}

# The CUDA back end and its stand-in driver are built, and there is a toolkit for the programs.
require_cuda() {
    [ "${GPUPROF_TEST_PACK:-}" != run ] || return 0
    cuda_remedy="set CUDA_HOME to CUDA 13, or install micromamba to have it fetched, and run scripts/check"
    [ "$have_cuda" = yes ] || skip "built without CUDA: $cuda_remedy"
    "$GPUPROF_TEST_CUDA/bin/ptxas" --version 2>/dev/null | grep -q 'release 13\.' ||
        skip "$GPUPROF_TEST_CUDA has no ptxas of CUDA 13: $cuda_remedy"
}

require_launcher() {
    [ "$have_llvm" = yes ] ||
        skip "built without gpuprof-cc for clang: install LLVM's headers (Debian: llvm-22-dev), and configure again"
}

# The HSA back end and the stand-in for AMD's kernel driver, which decodes with LLVM, are built.
require_amd() {
    [ "$have_hsa" = yes ] ||
        skip "built without HSA: install its headers (Debian: libhsa-runtime-dev), and configure again"
    require_launcher
    require_library libamdhip64.so libamdhip64-dev
}

# require_clang 19|22|23: sets $clang.
require_clang() {
    clang=clang++-$1
    if [ "$1" = 23 ] && { [ -n "$GPUPROF_TEST_CLANG23" ] || ! command -v "$clang" >/dev/null; }; then
        require_toolchain GPUPROF_TEST_CLANG23 "clang 23"
        clang=$GPUPROF_TEST_CLANG23/bin/clang++
    fi
    require "$clang"
}

has_clang() {
    can_test "the steps with clang $1" require_clang "$1"
}
