#!/bin/sh
# The ranks of one launch add up and the next launch replaces them: under Open MPI and MPICH, and
# with the variables of PALS, Flux and torchrun.
# shellcheck disable=SC2016,SC2086 # Inner shells expand what is quoted; launchers are several words.
# shellcheck source=tests/lib/isolated.sh
. "${0%/*}/../lib/isolated.sh"
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
require mpirun.openmpi mpiexec.mpich
need drive images-22-frontend
isolate
use_standin
set -- drive init create module="$image" launch
in_turn=$scratch/in-turn
write_in_turn "$in_turn"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated \
    OMPI_MCA_oob_tcp_if_include=lo
open_mpi="mpirun.openmpi --oversubscribe -n 3 $in_turn OMPI_COMM_WORLD_RANK"
mpich="mpiexec.mpich -launcher fork -n 3 $in_turn PMI_RANK"
container='unshare --pid --fork --mount-proc'

step "Open MPI in a fresh PID namespace, with and without its random key"
for key in '' '-u OMPI_MCA_orte_precondition_transports'; do
    for _ in 1 2; do
        run 0 $container $open_mpi env $key gpuprof-exec sh -c 'echo $PMIX_NAMESPACE; "$@"' - "$@"
        cat "$out" >>"$scratch/namespaces"
        expect_launches 3
    done
done
expect_equal "$(sort -u "$scratch/namespaces" | wc -l)" 1 "the number of values of PMIX_NAMESPACE"
expect_files "$profile" "$mapping"

step "each rank in a container of its own, from which the launcher cannot be seen"
for _ in 1 2; do
    run 0 $open_mpi env -u OMPI_MCA_orte_precondition_transports $container gpuprof-exec "$@"
    expect_launches 3
done

step "MPICH, with gpuprof-exec and with the preload alone"
for profiler in gpuprof-exec gpuprof-exec "env LD_PRELOAD=$shim" "env LD_PRELOAD=$shim"; do
    run 0 $mpich $profiler "$@"
    expect_launches 3
done
expect_files "$profile" "$mapping"

# launch RANK-VARIABLE NAME=VALUE COMMAND...: starts three ranks, one after another.
launch=$scratch/launch
cat >"$launch" <<'END'
#!/bin/sh -e
variable=$1
shift
for rank in 0 1 2; do env "$variable=$rank" "$@"; done
END
chmod +x "$launch"

step "PALS, whose identifier is enough on every node"
for case in 'a 3' 'a 6' 'b 3'; do
    run 0 "$launch" PALS_RANKID PALS_APID="${case% *}" gpuprof-exec "$@"
    expect_launches "${case#* }"
done

step "Flux and torchrun, whose identifiers repeat"
for variables in 'FLUX_TASK_RANK FLUX_JOB_ID=f2Xy PALS_APID=7' 'RANK TORCHELASTIC_RUN_ID=none'; do
    for _ in 1 2; do
        run 0 "$launch" $variables gpuprof-exec "$@"
        expect_launches 3
    done
done

step "a launcher that has the start time of the shell that ran the one before"
run 0 sh -c 'sleep 0.05; "$@"; exec "$@"' - "$launch" RANK TORCHELASTIC_RUN_ID=none gpuprof-exec "$@"
expect_launches 3

step "a second node, whose ranks start after those of the first have ended"
for _ in 1 2; do
    rm -f up first
    $container sh -c 'sleep 0.05; touch up; until [ -e first ]; do sleep 0.02; done; exec "$@"' - \
        "$launch" RANK TORCHELASTIC_RUN_ID=none gpuprof-exec "$@" &
    eventually test -e up
    run 0 "$launch" RANK TORCHELASTIC_RUN_ID=none gpuprof-exec "$@"
    touch first
    wait $!
    expect_launches 6
done

step "the innermost launcher counts"
run 0 env PALS_APID=outer sh -c '"$@" && "$@"' - $mpich gpuprof-exec "$@"
expect_launches 3

step "launchers under one gpuprof-exec are of its run"
run 0 gpuprof-exec sh -c '"$@" && "$@"' - $mpich "$@"
expect_launches 6
for _ in 1 2; do
    run 0 "$launch" PALS_RANKID PALS_APID=$((apid = ${apid:-0} + 1)) gpuprof-exec $mpich "$@"
    expect_launches 9
done
