#!/bin/sh
# Usage: fuzz.sh [TARGET]...
# Runs the libFuzzer targets under ASan and UBSan: a fixed number of inputs from a fixed seed, or
# for GPUPROF_TEST_FUZZ_SECONDS each.
# shellcheck source=tests/lib/cuda.sh disable=SC2086
. "${0%/*}/../lib/cuda.sh"
require clang-22 ld.lld-22 clang-offload-bundler-22 llvm-objcopy-22 llvm-profdata-22
llvm=$(dirname "$(realpath "$(command -v clang-22)")")
targets='fatbin bundle ptx sections profraw pattern covmap indexed record'

compile() {
    compiler="clang-22 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined"
    compiler="$compiler -fno-sanitize-recover=all -include $build/config.h -I$top/src -I$top"
    printf '%s\0' "$top"/src/base/*.c "$top"/src/covmap/*.c "$top"/src/profile/*.c "$top"/src/image/*.c \
        "$top"/src/ptx/*.c "$top"/src/ptx/*/*.c "$top"/src/core/read*.c "$top"/src/core/device.c \
        "$top"/src/cc/clang/kernel_names.c | xargs -0 -n 8 -P 2 $compiler -c
    for source in "$top"/src/sass/*.c; do
        $compiler -c "$source" -o "sass-${source##*/}.o"
    done
    ar rc parsers.a ./*.o
    for target; do
        $compiler "$top/tests/fuzz/$target.c" parsers.a -o "$target"
    done
}

seed_fatbin() {
    cp "$images"/work.*fatbin "$images"/work.bare.cubin "$images"/work.ptx "$cache/straight/straight.cubin" .
    "$cuda/bin/nvcc" -arch=sm_90 -G -cubin "$top/tests/programs/instrument/debug.cu"
}

seed_bundle() {
    clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O1 -Xclang -fprofile-instrument=clang \
        -c "$top/tests/fuzz/seed.c" -o amd.o
    "$llvm/ld.lld" -shared -N amd.o -o amd.so
    echo 'int host;' | clang-22 -x c -c - -o host.o
    set -- --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900 --input=host.o --input=amd.so
    "$llvm/clang-offload-bundler" --type=bc "$@" --output=bundle
    "$llvm/clang-offload-bundler" --type=bc "$@" --compress --output=compressed
    "$llvm/clang-offload-bundler" --type=o "$@" --output=bundled.o
    "$llvm/llvm-offload-binary" --image=file=amd.so,triple=amdgcn-amd-amdhsa,arch=gfx900,kind=openmp -o binary
    llvm-objcopy-22 --add-section .llvm.offloading=binary --add-section .hip_fatbin=compressed host.o
    ar rc archive.a host.o
}

# The tuner wants what gpuprof-cc's first stage leaves: a plain increment in each block.
seed_ptx() {
    "$cuda/bin/nvcc" -arch=sm_90 -lineinfo -ptx "$programs/work.cu" -o work.ptx
    "$cuda/bin/nvcc" -arch=sm_90 -G -ptx "$programs/work.cu" -o debug.ptx
    "$cuda/bin/nvcc" -arch=sm_90 -G -ptx "$top/tests/programs/instrument/debug.cu" -o inlined.ptx
    "$cuda/bin/nvcc" -arch=sm_90 -G -ptx "$top/tests/programs/nvcc/added.cu" -o added.ptx
    for plain in work debug; do
        awk -v counts=__gpuprof_counts_0123456789abcdef '{ print }
            /^\.address_size/ { print ".weak .global .align 8 .b8 " counts "[512];" }
            /^\$L__BB.*:$/ { print "red.global.add.u64 [" counts "+" 8 * (n++ % 64) "], 1;" }' \
            $plain.ptx >$plain.counted.ptx
    done
    cp "$images/work.ptx" tuned.ptx
}

seed_sections() {
    cp "$images/work.bare.cubin" .
    clang-22 $coverage -fcoverage-mcdc -DTABLE -c "$top/tests/fuzz/seed.c"
    "$llvm/ld.lld" -N -e main --unresolved-symbols=ignore-all seed.o -o sections
    llvm-objcopy-22 --rename-section __llvm_prf_data=.a --rename-section __llvm_prf_names=.b sections table
    llvm-objcopy-22 --strip-symbol __llvm_profile_sections table symbols
}

seed_profraw() {
    for flags in "$coverage -fcoverage-mcdc" -fprofile-generate; do
        clang-22 $flags "$top/tests/fuzz/seed.c" -o "$scratch/seed"
        LLVM_PROFILE_FILE=host-%p.profraw "$scratch/seed"
    done
    for version in 10 11; do
        profiled 0 GPUPROF_FILE=$version.profraw GPUPROF_RAW_VERSION=$version drive init create module="$image" launch
    done
}

seed_pattern() {
    printf '%s' 'a/%p-%h/%4m.profraw' >first
    printf '%s' '%t/%q{RANK}%c%b%%x' >second
}

seed_covmap() {
    profiled 0 drive init create module="$image" launch
    rm "$profile"
    clang-22 $coverage -fcoverage-mcdc -c "$top/tests/fuzz/seed.c" -o "$scratch/seed.o"
    llvm-objcopy-22 --dump-section __llvm_covmap=files --dump-section __llvm_covfun=function "$scratch/seed.o"
    tail -c +29 function >regions
    # One region each: an expression that is its own term, a file that expands to itself, a branch
    # that is also a gap, and a last line past 2^32.
    printf '\1\0\1\2\1\1\2\1\1\0\2' >own-term
    printf '\1\0\0\1\4\1\1\0\2' >own-expansion
    printf '\1\0\0\1\40\1\5\1\1\0\202\200\200\200\10' >gap-branch
    printf '\1\0\0\1\1\377\377\377\377\17\1\2\2' >wrapped-line
}

# Kernels of a file that has another identity by now, and static functions of one that has moved.
seed_indexed() {
    for name in __omp_offloading_fe00_a1_main_l9 '/old/seed.c;__omp_offloading_fe00_a1_f_l2_l30_omp_outlined' \
        '/old/seed.c;either' main; do
        printf '%s\n1\n2\n3\n4\n\n' "$name"
    done >"$scratch/counts.proftext"
    llvm-profdata-22 merge "$scratch/counts.proftext" -o indexed
    printf '<host IR>@__omp_offloading_801_b2c_main_l9 @__omp_offloading_801_b2c_f_l2_l30' >>indexed
    # The same, with each empty bucket at an offset that wraps around.
    cp indexed wrapped
    table=$(od -An -tu8 -j32 -N8 indexed)
    od -An -v -w8 -tu8 -j$((table + 16)) -N$((8 * $(od -An -tu8 -j$((table)) -N8 indexed))) indexed |
        awk '$1 == 0 { print NR + 1 }' | while read -r word; do
        printf '\0\0\377\377\377\377\377\377' | dd of=wrapped bs=1 seek=$((table + 8 * word)) conv=notrunc status=none
    done
}

seed_record() {
    profiled 0 drive init create module="$image" launch
    profiled 137 drive init create module="$image" launch raise=9
    rm "$profile" "$mapping"
    printf 'skipped a\\012b: why\nmore-unsaved 3\nmore-earlier 5\nmore-messages\n' >>default.run
}

need drive images-22-frontend straight
use_standin
[ $# -gt 0 ] || set -- $targets
step "compiling"
compile "$@"
fuzzers=$PWD

# The limits allow an image of 2 GiB, so a damaged size may ask for as much without being wrong.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=64
amount="-seed=1 -runs=3000"
[ -z "${GPUPROF_TEST_FUZZ_SECONDS:-}" ] || amount=-max_total_time=$GPUPROF_TEST_FUZZ_SECONDS
run_seconds=$((${GPUPROF_TEST_FUZZ_SECONDS:-0} + 300))
for target; do
    step "$target"
    "seed_$target"
    run 0 "$fuzzers/$target" $amount -timeout=60 -artifact_prefix="$scratch/" .
    grep DONE "$err"
done
