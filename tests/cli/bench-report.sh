#!/bin/sh
# Not a test. From the build tree, after make check: times reports against llvm-profdata and llvm-cov
# together, for programs of 1,000 functions to a file.
# shellcheck source=tests/cli/common.sh
. "${0%/*}/common.sh"
require hyperfine /usr/bin/time

for size in '2000 1000' '20000 1' '200000 1'; do
    functions=${size% *} profiles=${size#* }
    step "$functions functions, $profiles profiles"
    python3 - $((functions / 1000)) <<'END'
import sys
files = range(int(sys.argv[1]))
for file in files:
    with open(f"part{file}.c", "w") as out:
        for i in range(1000):
            print(f"int f{file}_{i}(int x)\n{{\n    for (int i = 0; i < x; i++)\n        if (i % 3 && x > {i})\n"
                  "            x--;\n    return x;\n}", file=out)
        print(f"void part{file}(void)\n{{\n" + "".join(f"    f{file}_{i}(50);\n" for i in range(1000)) + "}", file=out)
with open("main.c", "w") as out:
    print("int main(void)\n{\n" + "".join(f"    void part{f}(void);\n    part{f}();\n" for f in files) + "}", file=out)
END
    echo ./*.c | xargs -n 10 -P "$(nproc)" clang-22 -fprofile-instr-generate -fcoverage-mapping -c
    clang-22 -fprofile-instr-generate ./*.o -o app
    ./app
    for rank in $(seq "$profiles"); do
        forge default.profraw app "prof/$nvptx.$rank.profraw"
    done
    merge='llvm-profdata-22 merge prof/*.profraw -o all.profdata'
    inputs="prof/$nvptx.1.mapping.o --instr-profile all.profdata"
    for command in 'gpuprof report prof' "$merge && llvm-cov-22 report $inputs" \
        'gpuprof report prof -f html -o ours' \
        "$merge && llvm-cov-22 show $inputs --format=html --show-branches=count -o stock"; do
        echo "$command"
        hyperfine --style basic --runs 3 "$command" | grep Time
        /usr/bin/time -f '  Peak memory: %M KiB' sh -c "{ $command; } >/dev/null" 2>&1
    done
done
