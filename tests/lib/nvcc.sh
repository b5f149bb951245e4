# shellcheck shell=sh disable=SC2034,SC2086
# For tests of gpuprof-cc nvcc: . "${0%/*}/../lib/nvcc.sh"

# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"

sources=$top/tests/programs/nvcc
nvcc="$cuda/bin/nvcc -cudart shared"
# A program from the cache writes the host's counts here.
export GCOV_PREFIX="$scratch/gcov"

# nvcc_cc ARGUMENT...: nvcc through gpuprof-cc, for $architectures.
nvcc_cc() {
    gpuprof-cc $nvcc -arch="$architectures" "$@"
}

# source_counts LCOV FILE-NAME: "LINE COUNT TRUE/FALSE..." for each line of that source.
source_counts() {
    awk -F '[:,]' -v name="/$2\$" '$1 == "SF" { inside = $2 ~ name }
        inside && $1 == "DA" { text[$2] = $2 " " $3 }
        inside && $1 == "BRDA" { text[$2] = text[$2] ($4 % 2 ? "/" : " ") $5 + 0 }
        END { for (line in text) print text[line] }' "$1" | sort -n
}

# expect_annotated SOURCE: the device's lines in the profiles here are as their comments say.
expect_annotated() {
    run 0 gpuprof report . --device -f lcov
    expect_no_line "$out" '^# gpuprof: (Approximate|Skipped)'
    grep -nE '// runs [0-9]' "$1" | sed 's|:.*// runs | |; s/,//' >"$scratch/annotated"
    [ -s "$scratch/annotated" ] || fail "$1 has no annotated line"
    source_counts "$out" "${1##*/}" |
        awk 'NR == FNR { annotated[$1]; next } $1 in annotated || NF > 2' "$scratch/annotated" - >"$scratch/counted"
    expect_same "$scratch/counted" "$scratch/annotated"
}
