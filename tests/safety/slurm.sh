#!/bin/sh
# Under a Slurm of one node that the test starts, each step is a run and an interactive shell is none.
# shellcheck disable=SC2016 # Inner shells expand what is quoted.
# shellcheck source=tests/lib/isolated.sh
. "${0%/*}/../lib/isolated.sh"
# shellcheck source=tests/lib/safety.sh
. "${0%/*}/../lib/safety.sh"
require slurmctld slurmd srun salloc sbatch sinfo script
[ "$(id -u)" = 0 ] || skip "slurmd changes groups for its tasks: run this test as root"
need drive images-22-frontend
isolate
use_standin
in_turn=$scratch/in-turn
write_in_turn "$in_turn"
export IN_TURN="$in_turn" IMAGE="$image" PROFILE="$profile" SLURM_CONF="$scratch/slurm.conf"

cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/pgid
LaunchParameters=use_interactive_step
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MailProg=/bin/true
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
mkdir state spool
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
eventually sh -c 'sinfo -h -o %t | grep -qx idle'

# For the scripts below. Each command notes how many launches the profile then has.
cat >"$scratch/commands" <<'END'
note() {
    profdump "$PROFILE" | awk '$1 == "work" { print $3 / 40 }' >>totals
}
alone() {
    "$@" gpuprof-exec drive init create module="$IMAGE" launch </dev/null && note
}
step() {
    alone srun --overlap -n 3 "$IN_TURN" SLURM_PROCID
}
END
write_script() {
    printf '#!/bin/sh -e\n. %s\n%s\n' "$scratch/commands" "$1" >script.sh
    chmod +x script.sh
}

expect_totals() {
    expect_equal "$(xargs <totals)" "$*" "the launches after each command"
    rm totals
}

step "a job for each srun"
write_script 'step; step'
run 0 ./script.sh
expect_totals 3 3

step "the steps and commands of a batch script"
write_script 'step; step; alone; alone; touch ended'
run 0 sbatch -n 3 -o log script.sh
eventually test -e ended
expect_totals 3 3 1 1

step "in the shell of srun --pty, whose variables its steps inherit"
write_script 'alone; alone; step; step; srun --overlap -n 1 printenv SLURM_PTY_PORT >port </dev/null
    for _ in 1 2; do srun --overlap -n 1 sh -c ". $0.inner; alone; alone" </dev/null; done'
cp "$scratch/commands" script.sh.inner
run 0 script -qec 'srun --pty -n 1 -c 3 env -u SLURM_CPUS_PER_TASK ./script.sh' /dev/null </dev/null
expect_line port '^[0-9]+$'
expect_totals 1 1 3 3 1 2 1 2

step "there, with the variables of an MPI plugin, and detached from the terminal"
write_script 'printenv PALS_APID >apid; alone; alone
    for _ in 1 2; do
        setsid -f sh -c ". $0.inner; sleep 0.1; alone; touch ended"
        until rm ended 2>/dev/null; do sleep 0.02; done
    done'
cp "$scratch/commands" script.sh.inner
run 0 script -qec 'srun --pty --mpi=cray_shasta ./script.sh' /dev/null </dev/null
expect_line apid .
expect_totals 1 1 1 1

step "in the shell of salloc"
write_script 'echo "$SLURM_STEP_ID" >id; alone; alone; step; step'
run 0 script -qec "SHELL=$PWD/script.sh salloc -n 3" /dev/null </dev/null
expect_line id '^42949'
expect_totals 1 1 3 3
