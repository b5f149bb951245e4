# shellcheck shell=sh disable=SC2034,SC2046,SC2086
# For tests that compare builds with the plain one: . "${0%/*}/../lib/differential.sh"
# Variables that hold flags are meant to be split.

# shellcheck source=tests/lib/instrument.sh
. "${0%/*}/../lib/instrument.sh"

differential=$programs/differential
subjects='barrier bounds fused grid stack uncached'
# Only a GPU has more to tell of these, whose code is decided at the link.
linked_subjects='grid-lto stack-lto leaf'
clang_modes='frontend ir use'
relocatable='-fgpu-rdc --offload-new-driver -gline-tables-only'

# Each program is trained on the stand-in, with the argument 3.
train() {
    LD_LIBRARY_PATH=$standin STANDIN_SM=${architectures#sm_} gpuprof-exec -o "$1.run" "./$1" 3 >/dev/null
    gpuprof merge "$1.run" -o "$1.profdata"
    rm -r "$1.run"
}

# differential-SUBJECT[-lto]: the programs plain, frontend, ir and use from clang, and without -lto,
# nvcc and nvcc-coverage. MODE.messages has what gpuprof-cc said. Relocatable code has no MODE.ptx.
build_differential() {
    source=$differential/$1.cu
    flags='' nvcc_flags='' callee=''
    case $1 in
    bounds | leaf) flags="-O2 $relocatable" nvcc_flags='-rdc=true -maxrregcount=32' callee=callee.o ;;
    fused) flags=-ffp-contract=off nvcc_flags=-fmad=false ;;
    uncached) flags='-Xcuda-ptxas -dlcm=cg' nvcc_flags='-Xptxas -dlcm=cg' ;;
    esac
    [ $# = 1 ] || flags="$relocatable -foffload-lto"
    for mode in plain $clang_modes; do
        set -- -O3 $flags $(only_for device $mode)
        [ $mode != use ] || set -- "$@" -Xarch_device -fprofile-use=ir.profdata
        [ -z "$callee" ] || cuda_cc 22 "$@" -DCALLEE -c "$differential/bounds.cu" -o $callee 2>$mode.messages
        cuda_cc 22 "$@" "$source" $callee $cudart -s -o $mode 2>>$mode.messages
        is_relocatable || cuda_cc 22 "$@" -w --cuda-device-only -S "$source" -o $mode.ptx
        [ $mode != ir ] || train ir
    done
    train frontend
    if [ "${flags#*-foffload-lto}" = "$flags" ]; then
        build_with_nvcc nvcc
        build_with_nvcc nvcc-coverage --coverage
    fi
    rm -f $callee
}

# build_with_nvcc MODE [FLAG]
build_with_nvcc() {
    nvcc_command="gpuprof-cc $cuda/bin/nvcc -cudart shared -arch=$architectures -lineinfo $nvcc_flags ${2:-}"
    [ -z "$callee" ] || $nvcc_command -DCALLEE -c "$differential/bounds.cu" -o $callee 2>"$1.messages"
    $nvcc_command "$source" $callee -o "$1" 2>>"$1.messages"
}

is_relocatable() {
    [ "${flags#*-fgpu-rdc}" != "$flags" ]
}

build_wide() {
    with_nvcc -arch="$architectures" -lineinfo -ptx "$differential/wide.cu" -o wide.ptx
}

# Under --instrument, even the slowest counters would cost nvcc's walk() 8 bytes of stack.
expect_messages_of() {
    if [ "$1" = stack ]; then expect_message "skipped walk of .*stack"; else expect_silence; fi
}

# registers LOG KERNEL, and frame LOG FUNCTION: from what ptxas -v said.
registers() {
    awk -v name="'$2'" '$7 == name { found = 1 } found && $4 == "Used" { print $5; exit }' "$1"
}

frame() {
    awk -v name="$2" 'found { print $1; exit } $4 == "Function" && $7 ~ "^" name "(_[$]_.*)?$" { found = 1 }' "$1"
}

expect_at_most() {
    [ "$1" -le "$2" ] || fail "$3 is $1, which is more than $2"
}
