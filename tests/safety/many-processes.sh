#!/bin/sh
# Processes that share a name: 64 at once, under Open MPI and Slurm, and without locks.
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
need drive images-22-frontend trouble
use_standin
require mpirun.openmpi
set -- init create module="$image" launch
unset SLURM_STEP_ID SLURM_PTY_PORT

# expect_total LAUNCHES FILES: over all profiles in the folder.
expect_total() {
    expect_equal "$(for file in ./*.profraw; do counts "$file" work; done |
        awk '{ a += $1; b += $2; c += $3 } END { print a, b, c, NR }')" \
        "$((40 * $1)) $((240 * $1)) $((80 * $1)) $2" "the sum and the number of files"
}

# The pattern, the files after one run, and the launches and files after a second.
for case in 'a.profraw 1 64 1' '%p.profraw 64 128 128' '%m.profraw 1 128 1' '%p-%m.profraw 64 128 128'; do
    echo "$case" | {
        read -r pattern files total later_files
        cd "$(mktemp -d -p "$scratch")"
        echo "== 64 processes and $pattern, twice"
        GPUPROF_FILE=$pattern run 0 gpuprof-exec drive repeat=64 [ fork [ "$@" ] ] wait
        expect_silence
        expect_total 64 "$files"
        GPUPROF_FILE=$pattern run 0 gpuprof-exec drive repeat=64 [ fork [ "$@" ] ] wait
        expect_total "$total" "$later_files"
    }
done

step "the size does not grow with the number of processes"
run 0 gpuprof-exec drive "$@"
size=$(cat ./* | wc -c)
run 0 gpuprof-exec drive repeat=64 [ fork [ "$@" destroy "$@" ] ] wait
expect_launches 128
expect_equal "$(cat ./* | wc -c)" "$size" "the size of the files"

# Shared memory alone, so that no rank looks for a network.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated \
    OMPI_MCA_oob_tcp_if_include=lo
mpi="mpirun.openmpi --oversubscribe -n 8"

step "Open MPI: ranks add up even if one ends before the next starts, and the next job replaces them"
for _ in 1 2; do
    # shellcheck disable=SC2016,SC2086 # The inner shell expands these.
    run 0 $mpi sh -c 'until [ $OMPI_COMM_WORLD_RANK = 0 ] || [ -e first ]; do sleep 0.1; done
        gpuprof-exec drive "$@" && touch first' - "$@"
    expect_launches 8
    rm first
done

step "Open MPI: a file for each rank"
# shellcheck disable=SC2086
GPUPROF_FILE='%q{OMPI_COMM_WORLD_RANK}.profraw' run 0 $mpi gpuprof-exec -o . drive "$@"
expect_total 8 8
expect_launches 1 nvptx64-nvidia-cuda.7.profraw

step "Open MPI: each rank has a supervisor"
# shellcheck disable=SC2016,SC2086
run 0 $mpi sh -c 'gpuprof-exec --rescue drive "$@" sync raise=9 || true' - "$@"
expect_launches 8

step "Slurm's variables: the tasks of a step add up, and the next step replaces them"
for step_id in 0 0 0 1 1; do
    SLURM_JOB_ID=7 SLURM_STEP_ID=$step_id run 0 gpuprof-exec drive "$@"
done
expect_launches 2

step "without locks, each process writes its own file and says so"
run 0 env LD_PRELOAD="$trouble" NO_LOCKS=1 gpuprof-exec drive repeat=8 [ fork [ "$@" destroy "$@" ] ] wait
expect_equal "$(grep -c 'the file cannot be locked; writing' "$err")" 8 "the number of messages"
expect_total 16 8
expect_equal "$(find . -name '.gpuprof*')" '' "what is left over"
