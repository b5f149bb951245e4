# shellcheck shell=sh disable=SC2034,SC2046,SC2086
# For tests that compare builds with the plain one: . "${0%/*}/../lib/differential.sh"
# Variables that hold flags are meant to be split.

# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"

differential=$programs/differential
subjects='barrier bounds fused grid stack uncached'
clang_modes='frontend ir use'

# Each program is trained on the stand-in, with the argument 3.
train() {
    LD_LIBRARY_PATH=$standin STANDIN_SM=${architectures#sm_} gpuprof-exec -o "$1.run" "./$1" 3 >/dev/null
    gpuprof merge "$1.run" -o "$1.profdata"
    rm -r "$1.run"
}

# differential-SUBJECT: the programs plain, frontend, ir and use from clang, and nvcc from nvcc.
# MODE.messages has what gpuprof-cc said, and MODE.ptx the code of the last source file.
build_differential() {
    source=$differential/$1.cu
    flags='' nvcc_flags='' callee=''
    case $1 in
    bounds) flags='-O2 -fgpu-rdc --offload-new-driver -gline-tables-only' callee=callee.o ;;
    fused) flags=-ffp-contract=off nvcc_flags=-fmad=false ;;
    uncached) flags='-Xcuda-ptxas -dlcm=cg' nvcc_flags='-Xptxas -dlcm=cg' ;;
    esac
    for mode in plain $clang_modes; do
        set -- -O3 $flags $(only_for device $mode)
        [ $mode != use ] || set -- "$@" -Xarch_device -fprofile-use=ir.profdata
        [ -z "$callee" ] || cuda_cc 22 "$@" -DCALLEE -c "$source" -o $callee
        cuda_cc 22 "$@" "$source" $callee $cudart -s -o $mode
        cuda_cc 22 "$@" ${callee:+-DCALLEE} -w --cuda-device-only -S "$source" -o $mode.ptx 2>$mode.messages
        [ $mode != ir ] || train ir
    done
    train frontend
    rm -f $callee
    [ -n "$callee" ] || with_nvcc -arch="$architectures" -lineinfo $nvcc_flags "$source" -o nvcc
}

build_wide() {
    with_nvcc -arch="$architectures" -lineinfo -ptx "$differential/wide.cu" -o wide.ptx
}

# Under --instrument, even the slowest counters would cost nvcc's walk() 8 bytes of stack.
expect_messages_of() {
    if [ "$1" = stack ]; then expect_message "skipped walk of .*stack"; else expect_silence; fi
}
