# shellcheck shell=sh disable=SC2034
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

# find_clang 22|23: sets $clang, and in $clang_flags what it needs for CUDA. The fat binaries have
# PTX, since that is what the stand-in runs.
find_clang() {
    clang_flags="--cuda-path=$cuda -Wno-unknown-cuda-version --cuda-include-ptx=all"
    if [ "$1" = 23 ] && [ -n "${GPUPROF_TEST_CLANG23:-}" ]; then
        clang=$GPUPROF_TEST_CLANG23/bin/clang++
        clang_flags="$clang_flags --no-offload-new-driver"
    else
        clang=clang++-$1
    fi
    require "$clang" "$cuda/bin/ptxas"
}

# cuda_cc 22|23 ARGUMENT...: clang through gpuprof-cc, for $architectures.
architectures=${GPUPROF_TEST_ARCH:-sm_90}
cuda_cc() {
    find_clang "$1"
    shift
    require gpuprof-cc
    # shellcheck disable=SC2086 # The flags are several words.
    gpuprof-cc "$clang" $clang_flags --offload-arch="$architectures" "$@"
}

on_gpu() {
    [ "$device" = gpu ]
}

start_running() {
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
    [ -e /dev/nvidiactl ] || [ -e /dev/dxg ] || skip "no GPU"
}

# shellcheck source=tests/lib/recipes.sh
. "$top/tests/lib/recipes.sh"
