# shellcheck shell=sh disable=SC2034
# For tests of --instrument: . "${0%/*}/../lib/instrument.sh"

# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"

sources=$top/tests/programs/instrument
# shellcheck disable=SC2034 # The tests use it.
built=$cache/nvcc

with_nvcc() {
    require_cuda
    "$cuda/bin/nvcc" -cudart shared "$@"
}

build_nvcc() {
    number=${architectures#sm_}
    with_nvcc -arch="$architectures" -lineinfo "$sources/lines.cu" -o lines
    with_nvcc -arch="$architectures" -G "$sources/lines.cu" -o debug
    with_nvcc -arch="$architectures" "$sources/lines.cu" -o nolines
    with_nvcc -arch="$architectures" -shared -Xcompiler -fPIC "$sources/lines.cu" -o lines.so
    with_nvcc -lineinfo --compress-mode=speed -gencode arch=compute_75,code=compute_75 \
        -gencode arch=compute_120,code=compute_120 "$sources/lines.cu" -o older
    with_nvcc -lineinfo -gencode "arch=compute_$number,code=sm_$number" "$sources/lines.cu" -o cubin-only
    with_nvcc -arch="$architectures" -lineinfo -rdc=true "$sources/lines.cu" -o relocatable
    with_nvcc -arch="$architectures" -G "$sources/debug.cu" -o forced
    with_nvcc -arch="$architectures" -G -rdc=true "$sources/debug.cu" -o forced-relocatable
    with_nvcc -arch=sm_120 -G "$sources/debug.cu" -o forced-120
    with_nvcc -arch="$architectures" -lineinfo -rdc=true "$sources/uncalled.cu" -o uncalled
    with_nvcc -arch="$architectures" -lineinfo -rdc=true -ptx "$sources/linked.cu" -o callee.ptx
    with_nvcc -arch="$architectures" -lineinfo -rdc=true -ptx "$sources/linked.cu" -DCALLER -o caller.ptx
    cc -O1 -Wall -Wextra -Werror -isystem "$cuda/include" "$sources/link.c" -L"$cuda/lib64/stubs" -lcuda -o link
}

build_relocatable() {
    number=${architectures#sm_}
    set -- -arch="$architectures" -lineinfo -rdc=true
    with_nvcc "$@" -c "$sources/units.cu" -o first.o
    with_nvcc "$@" -c "$sources/units.cu" -DNESTED -o nested.o
    with_nvcc "$@" -c "$sources/units.cu" -DSECOND -o second.o
    with_nvcc -gencode "arch=compute_$number,code=sm_$number" -lineinfo -rdc=true -c "$sources/units.cu" -DSECOND -o bare.o
    with_nvcc "$@" first.o second.o -o whole
    with_nvcc "$@" first.o bare.o -o partial
    with_nvcc "$@" nested.o second.o -lcudadevrt -o nested
    with_nvcc -arch="$architectures" -dlink -cubin nested.o second.o -lcudadevrt -o nested.cubin
    rm ./*.o
}

build_compilers() {
    require_cuda
    [ -e "$cuda/include/nvJitLink.h" ] || skip "the CUDA toolkit has no nvJitLink"
    set -- -O1 -D_GNU_SOURCE -DARCHITECTURE="\"$architectures\"" -Wall -Wextra -Werror -isystem "$cuda/include" \
        "$sources/compile.c" -L"$cuda/lib64/stubs" -lcuda -ldl
    cc "$@" -L"$cuda/lib64" -lnvrtc -lnvJitLink -o linked
    cc "$@" -DLOOK_UP -o by-handle
    cc "$@" -DLOOK_UP -DGLOBAL -o by-default
    for part in CALLER CALLEE; do
        with_nvcc -gencode "arch=compute_${architectures#sm_},code=lto_${architectures#sm_}" -rdc=true -lineinfo \
            -D$part -fatbin "$sources/linked.cu" -o $part.fatbin
    done
}

# line_count NAME LINE: the sum over every function that has this line of a file of this name.
line_count() {
    linedump "$profile" | awk -v name="/$1\$" -v line="$2" '
        $1 == "line" && $2 ~ name && $3 <= line && line <= $4 { sum += $5; seen = 1 }
        END { print seen ? sum : "absent" }'
}

# marked_count SOURCE TEXT: the count of the line that ends with the comment "// TEXT".
marked_count() {
    line_count "${1##*/}" "$(grep -n "// $2\$" "$1" | cut -d: -f1)"
}

# expect_runs SOURCE: each "runs N" in the file is the count of its line.
expect_runs() {
    grep -n '[/#] runs [0-9]' "$1" | sed 's/:.* runs \([0-9]*\).*/ \1/' >"$scratch/runs"
    [ -s "$scratch/runs" ] || fail "$1 states no counts"
    while read -r runs_line runs_count; do
        expect_equal "$(line_count "${1##*/}" "$runs_line")" "$runs_count" "line $runs_line of ${1##*/}"
    done <"$scratch/runs"
}

# expect_uncounted KERNEL...: just these are marked as having run while they were not counted.
expect_uncounted() {
    expect_equal "$(profdump "$profile" | awk '$NF && sub(/^gpuprof.uncounted:gpuprof.kernel:/, "") { print $1 }' |
        sort | paste -sd' ')" "$*" "the kernels that ran uncounted"
}

# instrumented COMMAND...: it prints what it does without gpuprof, which may set NAME=VALUE first.
instrumented() {
    undisturbed 0 GPUPROF_INSTRUMENT=1 "$@"
}
