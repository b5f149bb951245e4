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
    with_nvcc -lineinfo --compress-mode=speed -gencode arch=compute_75,code=compute_75 \
        -gencode arch=compute_120,code=compute_120 "$sources/lines.cu" -o older
    with_nvcc -lineinfo -gencode "arch=compute_$number,code=sm_$number" "$sources/lines.cu" -o cubin-only
    with_nvcc -arch="$architectures" -lineinfo -rdc=true "$sources/lines.cu" -o relocatable
    with_nvcc -arch="$architectures" -lineinfo -rdc=true -ptx "$sources/linked.cu" -o callee.ptx
    with_nvcc -arch="$architectures" -lineinfo -rdc=true -ptx "$sources/linked.cu" -DCALLER -o caller.ptx
    cc -O1 -Wall -Wextra -Werror -isystem "$cuda/include" "$sources/link.c" -L"$cuda/lib64/stubs" -lcuda -o link
}

# line_count NAME LINE: the sum over every function that has this line of a file of this name.
line_count() {
    linedump "$profile" | awk -v name="/$1\$" -v line="$2" '
        $1 == "line" && $2 ~ name && $3 <= line && line <= $4 { sum += $5; seen = 1 }
        END { print seen ? sum : "absent" }'
}

# expect_runs SOURCE: each "runs N" in the file is the count of its line.
expect_runs() {
    grep -n '[/#] runs [0-9]' "$1" | sed 's/:.* runs \([0-9]*\).*/ \1/' >"$scratch/runs"
    [ -s "$scratch/runs" ] || fail "$1 states no counts"
    while read -r runs_line runs_count; do
        expect_equal "$(line_count "${1##*/}" "$runs_line")" "$runs_count" "line $runs_line of ${1##*/}"
    done <"$scratch/runs"
}

# instrumented COMMAND...: it prints what it does without gpuprof, which may set NAME=VALUE first.
instrumented() {
    undisturbed 0 GPUPROF_INSTRUMENT=1 "$@"
}
