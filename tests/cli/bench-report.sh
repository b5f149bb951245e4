#!/bin/sh
# Not a test. From the build tree, after make check: times a report over 1,000 device profiles
# against llvm-profdata and llvm-cov alone, for a small program and a large one.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require hyperfine

for functions in 10 2000; do
    step "$functions functions"
    python3 - $functions >app.cc <<'END'
import sys
count = int(sys.argv[1])
for i in range(count):
    print(f"int f{i}(int x)\n{{\n    for (int i = 0; i < x; i++)\n        if (i % 3 && x > {i})\n"
          "            x--;\n    return x;\n}")
print("int main()\n{\n" + "".join(f"    f{i}(50);\n" for i in range(count)) + "}")
END
    clang++-22 -fprofile-instr-generate -fcoverage-mapping app.cc -o app
    ./app
    for rank in $(seq 1000); do
        forge default.profraw app "prof/$nvptx.$rank.profraw"
    done
    merge='llvm-profdata-22 merge prof/*.profraw -o all.profdata'
    inputs="prof/$nvptx.1.mapping.o --instr-profile all.profdata"
    hyperfine --style basic --warmup 2 --runs 15 \
        -n 'text: gpuprof' 'gpuprof report prof' \
        -n 'text: LLVM' "$merge && llvm-cov-22 report $inputs" \
        -n 'html: gpuprof' 'gpuprof report prof -f html -o ours' \
        -n 'html: LLVM' "$merge && llvm-cov-22 show $inputs --format=html --show-branches=count -o stock" |
        grep -E '^Benchmark|Time|Range'
done
