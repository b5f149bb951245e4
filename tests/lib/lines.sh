# shellcheck shell=sh disable=SC2154
# For programs whose lines say how often they run. It follows test.sh.

# expect_annotated_lines SOURCE [OPTION]...: in the report of the profiles here, each line that ends
# in "// runs N" or "// counts N" has that count. The report is kept in $tracefile.
tracefile=$scratch/lines.info
expect_annotated_lines() {
    annotated_source=$1
    shift
    run 0 gpuprof report --format lcov "$@" . -o "$tracefile"
    sed -n 's/^DA:\([0-9]*,[0-9]*\).*/\1/p' "$tracefile" >"$scratch/counted"
    expect_annotations 'runs|counts' "$annotated_source" "$scratch/counted"
}

# expect_annotations WORDS SOURCE FILE: FILE has a line "NUMBER,N" for each that ends in "// WORD N".
expect_annotations() {
    grep -nE "// ($1) [0-9]+\$" "$2" | sed 's/:.* /,/' >"$scratch/annotated"
    [ -s "$scratch/annotated" ] || fail "$2 has no annotated line"
    awk -F, 'NR == FNR { count[$1] = $2; next } { print $1 "," count[$1] }' "$3" "$scratch/annotated" \
        >"$scratch/found"
    expect_same "$scratch/found" "$scratch/annotated"
}
