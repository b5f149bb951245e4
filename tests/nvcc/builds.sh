#!/bin/sh
# gpuprof-cc nvcc with what real builds use.
# shellcheck disable=SC2086 # Flags are several words.
# shellcheck source=tests/lib/nvcc.sh
. "${0%/*}/../lib/nvcc.sh"
require ccache
use_standin
unset GCOV_PREFIX

write_sources() {
    cp "$sources/caller.cu" "$sources/callee.cu" .
    cat callee.cu caller.cu >whole.cu
}

# expect_run [SOURCE]...: ./app counts as the comments of these sources say.
expect_run() {
    rm -f ./*.profraw
    profiled 0 ./app
    expect_silence
    for source in ${1:-whole.cu} ${2:-}; do
        expect_annotated "$source"
    done
}

step "the spellings of the flag"
write_sources
echo '-Xcompiler --coverage' >flags
for flags in '-Xcompiler -Wall,--coverage' '--compiler-options=-fprofile-arcs,-ftest-coverage' "$coverage" \
    '--options-file flags' @flags; do
    echo "$flags"
    nvcc_cc $flags whole.cu -o app
    expect_run
done

echo "== one report has both sides, also of a source that was compiled and linked in one command"
run 0 gpuprof report . -f lcov
expect_silence
expect_equal "$(source_counts "$out" whole.cu | grep -E '^(4|5|2[0-9]) ' | xargs)" \
    '4 35 11/24 5 11 21 1 22 4 3/1 23 3 24 1'

step "an optimised host adds up with the device, and each definition is one function"
nvcc_cc -O3 --coverage -lineinfo -rdc=true "$sources/functions.cu" -o app
profiled 0 ./app
run 0 gpuprof report . -f text -f lcov -o lcov.info
expect_line "$out" '^ +[0-9,]+ +1 +32 +kernel\(int\*, int\)$'
expect_equal "$(source_counts lcov.info functions.cu | head -n 4 | xargs)" '2 35 4 35 3/32 5 3 6 32'
expect_equal "$(sed -n 's/^FNDA://p' lcov.info | LC_ALL=C sort | xargs)" \
    '0,_ZN3Box6unusedE 0,_ZN6kernel6lambdaE.17 0,both.9 1,main 32,_ZN6kernel6lambdaE 32,kernel 35,both'

step "the code that nvcc generates for extended lambdas is in no report"
nvcc_cc --coverage -std=c++17 --extended-lambda --expt-relaxed-constexpr "$sources/syntax.cu" -o lambdas
grep -rq nvcc_internal lambdas-gcov || fail "nvcc generated no such code"
profiled 0 ./lambdas
run 0 gpuprof report . -f lcov
expect_silence
expect_equal "$(sed -n 's|^SF:.*/||p' "$out")" syntax.cu "the files"

step "several architectures and threads, a host compiler, a depfile, and warnings as errors"
write_sources
run 0 gpuprof-cc $nvcc --coverage -gencode arch=compute_80,code=sm_80 -gencode 'arch=compute_90a,code=sm_90a' \
    -gencode 'arch=compute_90,code=[sm_90,compute_90]' --threads 3 -ccbin g++ -Werror all-warnings \
    -Xcompiler -Wall,-Werror -MD -MF whole.d -c whole.cu
expect_silence
expect_line whole.d 'whole\.cu'
run 0 gpuprof inspect whole.o
expect_equal "$(grep -cE 'sm_(80|90|90a), ELF, .* [0-9]+ functions' "$out")" 3 "the number of cubins with counters"
nvcc_cc --coverage whole.o -o app
expect_run

step "device code alone"
echo 'namespace { __global__ void k(int *p) { if (*p) *p = 2; } } static void *used __attribute__((used)) = (void *)k;' >alone.cu
for kind in ptx cubin fatbin; do
    run 0 gpuprof-cc $nvcc --coverage -arch="$architectures" -$kind alone.cu
    expect_silence
    grep -q __gpuprof_unit_ alone.$kind || fail "alone.$kind has no counters"
    run 0 gpuprof inspect alone.$kind
    expect_line "$out" ': 1 function, '
done

echo "== it has line information only if that was asked for"
expect_no_line alone.ptx '\.loc[[:space:]]'
nvcc_cc --coverage -lineinfo -ptx alone.cu
expect_line alone.ptx '\.loc[[:space:]]'

step "relocatable code, from a static library into a shared one"
write_sources
nvcc_cc --coverage -lineinfo -Xcompiler -fPIC -dc caller.cu callee.cu
nvcc_cc -lib callee.o -o libcallee.a
nvcc_cc --coverage -Xcompiler -fPIC -dlink caller.o -L. -lcallee -o link.o
g++ --coverage -shared caller.o link.o libcallee.a $cudart -o libapp.so
g++ libapp.so -Wl,-rpath,"$PWD" -o app
expect_run caller.cu callee.cu

step "a private kernel keeps the host's name for it, whatever the module is named after"
cat >private.cu <<'EOF'
namespace {
__global__ void kernel(int *p)
{
    if (p)      // runs 8, 0/8
        *p = 1; // runs 0
}
struct Launch {
    Launch() { kernel<<<1, 8>>>(nullptr); }
} launch;
} // namespace
#if defined(BOTH) || (defined(HOST) && !defined(__CUDA_ARCH__))
int external;
#endif
EOF
echo 'int main() { return cudaDeviceSynchronize(); }' >main.cu
for sides in NEITHER HOST BOTH; do
    nvcc_cc --coverage -D$sides private.cu main.cu -o app
    expect_run private.cu
    rm -r app-gcov
done

step "diagnostics and the exit status are nvcc's"
echo '__global__ void k(int *p) { int unused; if (*p) *p = missing; }' >bad.cu
sed 's/missing/2/' bad.cu >warned.cu
printf '#ifdef __CUDA_ARCH__\n#define missing 2\n#endif\n' | cat - bad.cu >bad-host.cu
sed s/ifdef/ifndef/ bad-host.cu >bad-device.cu
echo 'int f() { return missing; }' >no-kernel.cu
for source in bad bad-host bad-device no-kernel warned; do
    $nvcc -c $source.cu 2>wanted && status=0 || status=$?
    run $status gpuprof-cc $nvcc --coverage -c $source.cu
    expect_same "$err" wanted
    expect_line wanted $source.cu
done
expect_files bad.cu bad-host.cu bad-device.cu no-kernel.cu wanted warned.cu warned.gcno warned.o

step "what nvcc cannot do"
write_sources
run 1 gpuprof-cc $nvcc --coverage -dlto -dc callee.cu
expect_message '-dlto: .*use -rdc=true alone'
run 1 gpuprof-cc $nvcc -fprofile-generate -c callee.cu
expect_message 'nvcc cannot use a profile: build with clang'

step "ccache keeps plain objects apart"
write_sources
export CCACHE_DIR="$PWD/ccache"
ccache $nvcc -arch="$architectures" -Xcompiler --coverage -c whole.cu
gpuprof-cc ccache $nvcc -arch="$architectures" -Xcompiler --coverage -c whole.cu
nvcc_cc --coverage whole.o -o app
expect_run

step "doctor"
run 0 gpuprof doctor "$cuda/bin/nvcc"
expect_line "$out" 'ok +.*nvcc instruments CUDA'
