# shellcheck shell=sh disable=SC2030,SC2031,SC2034
# For tests of CUDA programs: . "${0%/*}/../lib/cuda.sh"
# A test first has its programs built with `need`, then calls use_device, use_standin or use_gpu.
# tests/pack runs it up to that call, and the GPU machine runs it from there.

# shellcheck source=tests/lib/test.sh
. "${0%/*}/../lib/test.sh"

cuda=${GPUPROF_TEST_CUDA:-/usr/local/cuda}
standin=$build/tests/drivers/cuda/lib
programs=$top/tests/programs/cuda
profile=nvptx64-nvidia-cuda.default.profraw
mapping=nvptx64-nvidia-cuda.default.mapping.o
coverage='-fprofile-instr-generate -fcoverage-mapping'
cudart="-L$cuda/lib64 -lcudart"

# lock_counters --shared|--exclusive: until the test ends. Runs of --sass can share a GPU's
# performance counters, but Nsight Compute needs them to itself.
lock_counters() {
    exec 9>>"${TMPDIR:-/tmp}/gpuprof-counters.lock"
    flock "$1" 9
}

# find_clang 22|23: sets $clang, and in $clang_flags what it needs for CUDA. The fat binaries have
# PTX, since that is what the stand-in runs.
find_clang() {
    require_cuda
    require_launcher
    require_clang "$1"
    clang_flags="--cuda-path=$cuda -Wno-unknown-cuda-version --start-no-unused-arguments"
    clang_flags="$clang_flags --cuda-include-ptx=all --end-no-unused-arguments"
    if [ "$1" = 23 ] && [ -n "${GPUPROF_TEST_CLANG23:-}" ]; then
        clang_flags="$clang_flags --no-offload-new-driver"
    fi
}

# cuda_cc 22|23 ARGUMENT...: clang through gpuprof-cc, for $architectures.
architectures=${GPUPROF_TEST_ARCH:-sm_90}
cuda_cc() {
    find_clang "$1"
    shift
    # shellcheck disable=SC2086 # The flags are several words.
    gpuprof-cc "$clang" $clang_flags --offload-arch="$architectures" "$@"
}

on_gpu() {
    [ "$device" = gpu ]
}

start_running() {
    require_cuda
    [ "${GPUPROF_TEST_PACK:-}" != prepare ] || exit 0
    device=$1
    if on_gpu; then
        export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$cuda/lib64"
    else
        export LD_LIBRARY_PATH="$standin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export STANDIN_SM="${architectures#sm_}"
    fi
}

# The stand-in, or the real driver if GPUPROF_TEST_DEVICE=gpu.
use_device() {
    if [ "${GPUPROF_TEST_DEVICE:-}" = gpu ]; then use_gpu; else use_standin; fi
}

use_standin() {
    start_running standin
}

use_gpu() {
    start_running gpu
    [ -e /dev/nvidiactl ] || [ -e /dev/dxg ] || skip "no GPU: run it on a machine with one, or in a pack from tests/pack"
}

# expect_launches N [PROFILE [KERNEL]]: the front-end counts of N launches of work.cu's kernel.
expect_launches() {
    expect_counts "${2:-$profile}" "${3:-work}" $((40 * $1)) $((240 * $1)) $((80 * $1))
}

# undisturbed STATUS [NAME=VALUE]... COMMAND...: runs the command here with the library, and
# elsewhere without it. Both must end with STATUS and print the same on standard output.
undisturbed() {
    profiled "$@"
    # Starting the real driver is slow, and a quiet success leaves little to compare.
    ! on_gpu || [ "$1" != 0 ] || [ -s "$out" ] || return 0
    mv "$out" "$out.profiled"
    mv "$err" "$err.profiled"
    (
        mkdir -p "$scratch/bare"
        cd "$scratch/bare"
        undisturbed_status=$1
        shift
        run "$undisturbed_status" env "$@"
    )
    mv "$err.profiled" "$err"
    expect_same "$out.profiled" "$out"
}

# launches N [NAME=VALUE]... COMMAND...: the command is undisturbed, gpuprof says nothing, and the
# profile is that of N launches.
launches() {
    launches_wanted=$1
    shift
    echo "$*"
    rm -f "$profile"
    undisturbed 0 "$@"
    expect_silence
    expect_launches "$launches_wanted"
}

# What most scenarios use, once they `need` it.
PATH=$cache/drive:$PATH
images=$cache/images-22-frontend
image=$images/work.fatbin
apps=$cache/apps

# shellcheck source=tests/lib/recipes.sh
. "$top/tests/lib/recipes.sh"
