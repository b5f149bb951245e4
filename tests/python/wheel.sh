#!/bin/sh
# The wheel in a fresh environment, with the real Triton, pytest and coverage.py.
# shellcheck source=tests/lib/python.sh
. "${0%/*}/../lib/python.sh"
need wheel
use_device
new_environment triton pytest pytest_cov xdist
kernels=mypackage/kernels.py

in_project() {
    step "$1"
    cp -R "$project/." .
}

# manual_block N: the manual's Nth block of commands succeeds.
manual_block() {
    awk -v wanted="$1" '/^```/ { inside = /sh$/ && ++seen == wanted; next } inside' "$cache/wheel/python.md" >block.sh
    [ -s block.sh ] || fail "the manual has no block $1"
    run 0 sh -e block.sh
}

in_project "the manual: pytest"
cp "$cache"/wheel/gpuprof-*.whl .
manual_block 1
expect_line "$out" '^gpuprof: added [0-9]+ kernel lines of 1 file'
expect_equal "$(grep -c ^gpuprof: "$out")" 1 "the number of messages"
expect_missed $kernels
expect_equal "$(command -v gpuprof-exec)" "$scratch/env/bin/gpuprof-exec"

in_project "the manual: coverage run, in a copy of the checkout"
manual_block 2
expect_missed $kernels

in_project "the manual: counts"
manual_block 3
expect_line "$out" "no total includes Python files none of whose kernels was compiled"
expect_stated_counts $kernels --per-program
run 0 gpuprof report --format lcov prof
expect_line "$out" "^DA:$(grep -n 'v \* 2' $kernels | cut -d: -f1),384\$"

step "a second run compiles nothing, and a plain run finds no marks"
cp -R "$project/." .
run 0 gpuprof-exec --coverage -o prof python train.py
find "$GPUPROF_CACHE" -name '*.cubin' >before
run 0 gpuprof-exec --coverage -o prof python train.py
find "$GPUPROF_CACHE" -name '*.cubin' >after
expect_same after before
expect_stated_counts $kernels --per-program
export TRITON_CACHE_DIR="$scratch/plain"
run 0 python train.py
! grep -rl gpuprof.python "$TRITON_CACHE_DIR" || fail "a plain run compiled marks"

in_project "workers, branches and a threshold"
# Where pytest-benchmark is installed, it warns of xdist.
run 0 gpuprof-exec --coverage -o prof pytest -p no:benchmark -W error::pytest.PytestWarning -n 2 \
    --cov=mypackage --cov-branch --cov-fail-under=80
expect_equal "$(grep -c ^gpuprof: "$out")" 1 "the number of messages"
expect_missed $kernels
run 1 gpuprof-exec --coverage -o prof pytest --cov=mypackage --cov-fail-under=95

step "an earlier run's counts are not used, and the plugin is silent outside gpuprof-exec"
cp -R "$project/." .
run 0 gpuprof-exec --coverage -o prof python train.py
run 5 gpuprof-exec --coverage -o prof pytest --cov=mypackage -k nothing
expect_line "$out" '^gpuprof: no kernel ran'
run 0 env -u GPUPROF_RUN pytest --cov=mypackage
expect_no_line "$out" '^gpuprof:'

in_project "optimised counts say what they are, and never reach coverage.py"
run 0 gpuprof-exec --instrument -o prof pytest --cov=mypackage
expect_line "$out" 'need gpuprof-exec --coverage'
expect_line "$out" '^gpuprof: no kernel ran'
run 0 gpuprof report prof
expect_line "$out" "only the lines that were compiled"
run 3 gpuprof report prof --fail-under 1
expect_message "statements of .*py are missing from the total"

in_project "regions"
run 0 python regions.py
expect_line "$out" '^False$'
run 0 gpuprof-exec --coverage -o prof python regions.py
expect_line "$out" '^True$'
run 0 gpuprof report --format lcov --per-program prof
expect_line "$out" "^DA:$(grep -n 'v \* 2' $kernels | cut -d: -f1),12\$"

step "pipelined loops keep their marks, or else are compiled without any"
export TRITON_PTXAS_BLACKWELL_PATH="$cuda/bin/ptxas"
run 0 gpuprof-exec -q --coverage python "$project/targets.py" 90 refuse
expect_equal "$(paste -sd' ' "$out")" 0 "the marks"
expect_line "$err" "cannot compile reduction_in_loop with marks"
for target in 90 100; do
    run 0 gpuprof-exec -q --coverage python "$project/targets.py" $target
    expect_equal "$(paste -sd' ' "$out")" "3 3" "the marks for sm_$target"
done

step "the user's own sitecustomize still runs, and bad input is explained"
echo 'print("theirs")' >sitecustomize.py
run 0 env PYTHONPATH="$PWD" gpuprof-exec --coverage -q python -c pass
expect_line "$out" '^theirs$'
run 1 gpuprof-coverage .
expect_line "$err" "has no data; 'coverage run'"
run 125 env GPUPROF_CACHE=/dev/null/cache gpuprof-exec --coverage true
expect_line "$err" "set GPUPROF_CACHE"
