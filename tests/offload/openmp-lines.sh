#!/bin/sh
# The lines of OpenMP directives through gpuprof-cc: on the host, the CPU device and AMD.
# shellcheck disable=SC2086,SC2046 # Flags are several words.
# shellcheck source=tests/lib/offload.sh
. "${0%/*}/../lib/offload.sh"

require gcov g++
export LLVM_PROFILE_FILE=default.profraw KMP_WARNINGS=0 OMP_WAIT_POLICY=passive
on_cpu="-fopenmp-targets=$cpu_triple"

# covered ARGUMENT...: builds ./app with coverage, and runs it.
covered() {
    run 0 gpuprof-cc "${compiler:-clang-22}" -fopenmp -Wl,-rpath,"$llvm/lib" -Werror $frontend "$@" -lm -o app
    expect_silence
    profiled 0 ./app
    expect_silence
}

# expect_program NAME: it printed what it does without OpenMP, and its lines have their counts.
expect_program() {
    expect_same "$out" "$scratch/$1.output"
    expect_annotated_lines "$openmp/$1"
}

for program in kernels.c tasks.c classes.cpp; do
    step "gcov agrees with what $program says of its lines"
    gcc -w --coverage "$openmp/$program" -lstdc++ -o serial
    ./serial >"$scratch/$program.output"
    gcov --stdout ./*.gcda | awk -F: -v source="$openmp/$program" '
        $3 == "Source" { here = $4 == source }
        here && !seen[$2 + 0]++ && $1 !~ /-/ { print $2 + 0 "," $1 + 0 }' >counts
    expect_annotations runs "$openmp/$program" counts
done

for level in -O0 -O2; do
    step "kernels on the CPU device, $level"
    covered $on_cpu $level "$openmp/kernels.c"
    expect_program kernels.c

    step "tasks on the host, $level"
    covered $level "$openmp/tasks.c"
    expect_program tasks.c

    step "C++, $level"
    compiler=clang++-22 covered $on_cpu $level "$openmp/classes.cpp"
    expect_program classes.cpp
done

step "a target region with a mapper"
covered $on_cpu "$openmp/mapper.c"
expect_annotated_lines "$openmp/mapper.c"

step "kernels on the host"
OMP_TARGET_OFFLOAD=default covered "$openmp/kernels.c"
expect_program kernels.c

step "tasks on the CPU device"
covered $on_cpu -DON_DEVICE -Xoffload-linker -lm "$openmp/tasks.c"
expect_program tasks.c

step "with -save-temps"
covered $on_cpu -save-temps "$openmp/kernels.c"
expect_program kernels.c

step "--coverage: gcov on the host, and the same counts on the device"
run 0 gpuprof-cc clang-22 -fopenmp -Wl,-rpath,"$llvm/lib" -Werror --coverage $on_cpu "$openmp/kernels.c" -o app
profiled 0 ./app
expect_silence
expect_same "$out" "$scratch/kernels.c.output"
run 0 gpuprof report . -f lcov
expect_silence
sed -n 's/^DA://p' "$out" >counts
expect_annotations runs "$openmp/kernels.c" counts

for program in kernels.c tasks.c classes.cpp; do
    step "$program from clang alone: each count is right, or is left out"
    omp_cc cpu env -fprofile-update=atomic $frontend "$openmp/$program" -lstdc++ -lm -o app
    profiled 0 ./app
    run 0 gpuprof report . -f lcov
    expect_line "$out" '^# gpuprof: Approximate: no total includes [0-9]+ unmeasured lines'
    expect_no_line "$out" '^(BR)?DA:.*,[0-9]{10}'
    grep -nE '// runs [0-9]+$' "$openmp/$program" | sed 's/:.* /,/' >wanted
    sed -n 's/^DA://p' "$out" | awk -F, 'NR == FNR { wanted[$1] = $2; next }
        $1 in wanted { shown++; if ($2 != wanted[$1]) { print "line " $1 ": " $2 ", not " wanted[$1]; wrong++ } }
        END { exit wrong || !shown }' wanted - || fail "wrong counts are shown, or none"
done

if can_test "directives on AMD" require_openmp19; then
    step "kernels on AMD"
    use_rocm 6
    omp19_cc --offload-arch=gfx900 -nogpuinc -O2 $frontend $rocm_flags "$openmp/kernels.c" -o app
    profiled_on_amd 0 LD_LIBRARY_PATH="$omp19:$rocm_path" ./app
    expect_silence
    expect_program kernels.c
fi
