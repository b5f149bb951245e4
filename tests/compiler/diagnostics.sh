#!/bin/sh
# What the compiler says and returns passes through gpuprof-cc unchanged.
# shellcheck disable=SC2086 # Variables that hold flags are meant to be split.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
use_standin
cat >"$scratch/a.cu" <<'END'
__attribute__((global)) void kernel(int *result)
{
    int unused;
#if defined ON_DEVICE && defined __CUDA_ARCH__ || defined ON_HOST && !defined __CUDA_ARCH__
    undeclared();
#endif
#ifdef IN_PTXAS
    asm volatile("nonsense;");
#endif
}
END
sed -n '/^struct dim3/,/^#ifndef WORK/p' "$programs/tiny.cu" | sed '$d' >"$scratch/launch.h"

# same STATUS FLAG...
same() {
    status=$1
    shift
    echo "$*"
    set -- "$clang" $clang_flags --offload-arch="$architectures" -nocudainc \
        -include "$scratch/launch.h" "$scratch/a.cu" "$@"
    run "$status" "$@"
    mv "$err" "$err.plain"
    mv "$out" "$out.plain"
    rm -f a.o
    run "$status" gpuprof-cc "$@" $coverage
    # ptxas and the linker name temporary files, and lines of code that now has counters.
    sed -i -E 's|/[^ ]*/a-[^ ,:]*|FILE|; s/line [0-9]+/line/' "$err" "$err.plain"
    expect_same "$err" "$err.plain"
    expect_same "$out" "$out.plain"
    [ "$status" = 0 ] || expect_files
}

for version in 22 23; do
    has_clang $version || continue
    step "clang $version"
    find_clang $version
    same 0 -c -Wall
    expect_line "$err" "unused variable"
    same 0 -c -Wall -fcolor-diagnostics
    same 0 -fsyntax-only -Wall
    same 0 -c -lunused
    expect_line "$err" "linker. input unused"
    same 1 -c -Wall -Werror
    same 1 -c -DON_DEVICE
    same 1 -c -DON_HOST
    same 1 -c --no-such-option
    same 1 -c missing.cu
    same 0 --version
    same 0 -print-resource-dir
    same 0 --cuda-device-only -c -Werror -o /dev/null
    cuda_cc $version -nocudainc $coverage -c -Xcuda-ptxas -v "$programs/tiny.cu" -o /dev/null 2>"$err"
    expect_line "$err" "^ptxas info"
    expect_no_line "$err" "cc1"
done

step "failures of ptxas and of the linker"
find_clang 22
set -- "$clang" $clang_flags --offload-arch="$architectures" -nocudainc \
    -include "$scratch/launch.h" "$scratch/a.cu"
for failure in "-c -DIN_PTXAS:nonsense" "-lmissing:-lmissing"; do
    status=0
    TMPDIR=$scratch "$@" ${failure%:*} 2>/dev/null || status=$?
    [ $status != 0 ] || fail "clang took ${failure%:*}"
    run $status gpuprof-cc "$@" $coverage ${failure%:*}
    expect_line "$err" "${failure#*:}"
    expect_files
done

step "without a profile flag, any compiler is simply run"
run 3 gpuprof-cc sh -c 'printf "%s|" "$@"; exit 3' - 'a b' ''
expect_equal "$(cat "$out")" 'a b||'

step "unsupported compilers"
printf '#!/bin/sh\necho "clang version 99.0.0" >&2\necho "clang version 99.0.0"\n' >"$scratch/clang++-99"
chmod +x "$scratch/clang++-99"
for compiler in gcc "$scratch/clang++-99"; do
    run 1 gpuprof-cc "$compiler" -fprofile-generate -c "$programs/tiny.cu"
    expect_message "${compiler##*[/+]}"
    expect_files
done

step "a compiler that does not exist"
run 127 gpuprof-cc no-such-compiler -fprofile-generate -c a.cu
expect_message no-such-compiler
