#!/bin/sh
# gpuprof-cc in the places where build systems put a compiler.
# shellcheck disable=SC2086 # Variables that hold flags are meant to be split.
# shellcheck source=tests/lib/cuda.sh
. "${0%/*}/../lib/cuda.sh"
require make
use_standin
flags="-O2 -nocudainc -Xarch_device -fprofile-instr-generate -Xarch_device -fcoverage-mapping"
export TMPDIR="$scratch/temporary"
mkdir "$TMPDIR"

for version in 22 23; do
    has_clang $version || continue
    step "clang $version: several architectures, each of which runs"
    cuda_cc $version $flags --offload-arch=sm_75 --offload-arch=sm_80 "$programs/tiny.cu" $cudart -o app
    for sm in 75 80 86 90; do
        launches 1 STANDIN_SM=$sm "$PWD/app"
    done

    step "clang $version: nested response files, and names with spaces and quotes"
    cp "$programs/tiny.cu" "a b\$'.cu"
    echo $flags >inner
    printf '%s\n' @inner "\"a b\$'.cu\"" '-o "c d"' >outer
    cuda_cc $version @outer $cudart
    launches 1 "$PWD/c d"

    step "clang $version: the dependency file is the one that clang writes"
    echo '#include "inner.h"' >a.cu
    cp "$programs/tiny.cu" inner.h
    "$clang" $clang_flags --offload-arch=$architectures $flags -Wno-everything -MD -MP -c a.cu
    mv a.d "$scratch/wanted.d"
    cuda_cc $version $flags -MD -MP -c a.cu
    expect_same a.d "$scratch/wanted.d"
    cuda_cc $version $flags -MMD -MT target -MF other.d -c a.cu -o b.o
    expect_line other.d '^target: a.cu inner.h'
    expect_files a.cu inner.h a.d a.o b.o other.d

    step "clang $version: the same input gives the same object"
    cuda_cc $version $flags --cuda-device-only -c "$programs/tiny.cu" -o a.cubin
    mv a.cubin b.cubin
    cuda_cc $version $flags --cuda-device-only -c "$programs/tiny.cu" -o a.cubin
    cmp a.cubin b.cubin
done

step "parallel make, of one source under several names"
find_clang 22
echo 'int a(), b(), c(), d(); int main() { return a() + b() + c() + d() + d(); }' >main.cc
cat >Makefile <<END
app: a.o b.o c.o d.o ; gpuprof-cc $clang main.cc \$^ $cudart -o app
%.o: ; gpuprof-cc $clang $clang_flags --offload-arch=$architectures $flags -DMAIN=\$* -DWORK=work_\$* \
    -c $programs/tiny.cu -o \$@
END
run 0 make -j4
profiled 0 ./app
for kernel in a:1 b:1 c:1 d:2; do
    expect_launches "${kernel#*:}" "$profile" "work_${kernel%:*}"
done

step "nothing is left in TMPDIR"
cd "$TMPDIR"
expect_files
