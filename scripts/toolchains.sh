# shellcheck shell=sh
# Fetches the compilers and runtimes that Debian cannot install, into $GPUPROF_TOOLS. It follows
# scripts/common.sh.

tools=${GPUPROF_TOOLS:-${TMPDIR:-/var/tmp}/gpuprof-tools}

# fetch NAME COMMAND...: has COMMAND FOLDER fill $tools/NAME, unless the same command did before.
fetch() (
    folder=$tools/$1
    shift
    mkdir -p "$tools" || exit
    # The default lies where anyone may write, and its programs will be run.
    [ -n "${GPUPROF_TOOLS:-}" ] || [ -n "$(find "$tools" -prune -user "$(id -u)")" ] ||
        die "$tools is another user's: set GPUPROF_TOOLS to a folder of your own"
    exec 9>"$folder.lock"
    flock 9
    [ "$(cat "$folder/.fetched" 2>/dev/null)" != "$*" ] || exit 0
    rm -rf "$folder"
    "$@" "$folder" && echo "$*" >"$folder/.fetched"
)

conda_create() {
    if ! command -v micromamba >/dev/null; then
        say "micromamba is not installed, so this is not fetched: $1"
        return 1
    fi
    say "fetching $1"
    # shellcheck disable=SC2086 # Each package is a word.
    quietly micromamba create -q -y -p "$2" -c conda-forge $1
}

# from_conda NAME PACKAGE...: makes $tools/NAME a prefix with these packages of conda-forge's.
from_conda() {
    conda_name=$1
    shift
    fetch "$conda_name" conda_create "$*"
}

debian_unpack() {
    command -v apt-get >/dev/null || return
    say "unpacking $1"
    mkdir "$2" && cd "$2" || return
    # shellcheck disable=SC2086 # Each package is a word.
    quietly apt-get download $1
    for archive in ./*.deb; do
        dpkg -x "$archive" . || return
    done
}

# from_debian NAME PACKAGE...: unpacks these packages of Debian's in $tools/NAME.
from_debian() {
    debian_name=$1
    shift
    fetch "$debian_name" debian_unpack "$*"
}

# provide VARIABLE SOURCE NAME PACKAGE...: has VARIABLE name the toolchain, unless it is set already.
# Without the toolchain it stays unset, and the tests that need it say so.
provide() {
    printenv "$1" >/dev/null && return
    provided=$1=$tools/$3
    shift
    if "$@"; then export "${provided?}"; fi
}

# The tests need CUDA 13: the stand-in for its runtime has that version's name.
provide_cuda() {
    for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda /opt/cuda; do
        "$toolkit/bin/ptxas" --version 2>/dev/null | grep -q 'release 13\.' || continue
        export CUDA_HOME="$toolkit"
        return
    done
    from_conda cuda cuda-version=13.0 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static \
        cuda-driver-dev cuda-cccl cuda-nvrtc-dev libnvjitlink-dev cuda-cupti-dev libcurand-dev || return 0
    # clang wants one folder with bin, include, lib64 and nvvm.
    export CUDA_HOME="$tools/cuda/toolkit"
    mkdir -p "$CUDA_HOME"
    ln -sfn ../bin ../nvvm "$CUDA_HOME"
    ln -sfn "$tools/cuda/targets/"*/include "$CUDA_HOME/include"
    ln -sfn "$tools/cuda/targets/"*/lib "$CUDA_HOME/lib64"
}

provide_python() {
    provide GPUPROF_TEST_PYTHON from_conda python python=3.12 triton=3.6 cuda-version=13.0 coverage pytest \
        pytest-cov pytest-xdist mypy
}

# Sets the variables by which configure learns of the tests' toolchains.
provide_test_toolchains() {
    provide_cuda
    provide GPUPROF_TEST_CLANG23 from_conda clang23 clangxx=23 compiler-rt=23
    provide GPUPROF_TEST_ROCM6 from_conda rocm6 hip-runtime-amd=6.3.3 rocr-runtime=6.3.3
    # For its nvcc, and since libomptarget 19 cannot load what CUDA 13 assembles.
    provide GPUPROF_TEST_CUDA12 from_conda cuda12 cuda-version=12.6 cuda-nvcc-impl cuda-cudart-dev
    provide_python
    # Only LLVM 19's OpenMP comes with a runtime for GPUs, and it cannot be installed beside 22's.
    provide GPUPROF_TEST_OPENMP19 from_debian openmp19 libomp-19-dev libomp5-19
}
