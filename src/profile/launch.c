#include "profile/launch.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/hash.h"

#define MOST_ANCESTORS 64
/* From here up, step numbers stand for the batch script, salloc's shell and the like. */
#define SLURM_FIRST_SPECIAL_STEP 0xfffffff0UL

enum identifier {
    UNIQUE,      /* No other launch has it. */
    MAY_REPEAT,  /* It is made of a PID or a counter, which start again in a container. */
    MEANINGLESS, /* Most launches have the same. */
};

/* Where one launcher sets the variables of several, the first of them here counts. */
static const struct launcher {
    const char *variable; /* Set for the ranks, and not in the launcher itself. */
    enum identifier identifier;
    const char *needs;    /* Without this variable, the other means nothing. */
    const char *rank;     /* Without this one, the other was set by hand. */
    const char *parts[4]; /* Further parts of the identifier. */
} launchers[] = {
    {"OMPI_MCA_orte_precondition_transports", UNIQUE, .needs = "OMPI_COMM_WORLD_RANK",
     .parts = {"PMIX_NAMESPACE"}},
    /* It counts from the start of the Flux instance, and each batch job has an instance. */
    {"FLUX_JOB_ID", MAY_REPEAT, .rank = "FLUX_TASK_RANK"},
    {"SLURM_STEP_ID", UNIQUE, .needs = "SLURM_JOB_ID",
     .parts = {"SLURM_JOB_ID", "SLURM_CLUSTER_NAME", "SLURM_RESTART_COUNT",
               "SLURM_JOB_START_TIME"}},
    {"PALS_APID", UNIQUE, .needs = NULL},
    {"PMIX_NAMESPACE", MAY_REPEAT, .rank = "PMIX_RANK"},
    {"OMPI_MCA_ess_base_jobid", MAY_REPEAT, .rank = "OMPI_COMM_WORLD_RANK"},
    /* "none", unless torchrun is given --rdzv-id or --standalone. */
    {"TORCHELASTIC_RUN_ID", MEANINGLESS, .parts = {"TORCHELASTIC_RUN_ID"}},
    /* Hydra, of MPICH and Intel MPI, has no identifier. */
    {"MPI_LOCALNRANKS", MEANINGLESS, .needs = NULL},
};

/* This process, its parent, and so on as far as they can be seen. */
struct ancestry {
    struct procfs_process processes[MOST_ANCESTORS];
    size_t count;
};

static void trace_ancestry(struct ancestry *ancestry)
{
    long pid = PROCFS_SELF;

    while (pid && ancestry->count < MOST_ANCESTORS &&
           !procfs_read(pid, &ancestry->processes[ancestry->count]))
        pid = ancestry->processes[ancestry->count++].parent;
}

/* The position of the nearest ancestor that lacks the setting. Past the last if all have it. */
static size_t find_setter(const struct ancestry *ancestry, const char *name, const char *value)
{
    size_t depth = 1;

    while (depth < ancestry->count &&
           procfs_has_variable(ancestry->processes[depth].pid, name, value))
        depth++;
    return depth;
}

/*
 * Whether the step is an interactive shell, whose commands are runs of their own. The steps that
 * such a shell starts inherit SLURM_PTY_PORT, but have no terminal. Nor has a command that detached
 * itself from the shell, but that no longer descends from slurmstepd.
 */
static bool is_slurm_shell(const struct ancestry *ancestry, size_t depth, variable_lookup variable)
{
    const char *tasks = variable("SLURM_STEP_NUM_TASKS");

    if (strtoul(variable("SLURM_STEP_ID"), NULL, 10) >= SLURM_FIRST_SPECIAL_STEP)
        return true;
    if (!variable("SLURM_PTY_PORT"))
        return false;
    for (size_t i = 0; i < depth && i < ancestry->count; i++)
        if (ancestry->processes[i].has_terminal)
            return true;
    if (depth < ancestry->count && !strcmp(ancestry->processes[depth].name, "slurmstepd"))
        return false;
    return !tasks || !strcmp(tasks, "1");
}

static uint64_t hash_setting(uint64_t hash, const char *value)
{
    return hash_bytes(hash_mix(hash, 1), span_of_string(value ? value : ""));
}

static uint64_t name_launch(const struct launcher *launcher, variable_lookup variable)
{
    uint64_t name = hash_setting(0, launcher->variable);

    if (launcher->identifier != MEANINGLESS)
        name = hash_setting(name, variable(launcher->variable));
    for (size_t i = 0; i < COUNT_OF(launcher->parts) && launcher->parts[i]; i++)
        name = hash_setting(name, variable(launcher->parts[i]));
    return name;
}

bool launch_find(variable_lookup variable, struct launch *launch)
{
    size_t depth = SIZE_MAX, shell_depth = SIZE_MAX;
    const struct launcher *innermost = NULL;
    struct ancestry ancestry = {.count = 0};

    for (const struct launcher *each = launchers; each < launchers + COUNT_OF(launchers); each++) {
        const char *value = variable(each->variable);
        size_t found;

        if (!value || (each->needs && !variable(each->needs)))
            continue;
        if (!ancestry.count)
            trace_ancestry(&ancestry);
        found = find_setter(&ancestry, each->variable, value);
        if (!strcmp(each->variable, "SLURM_STEP_ID") && is_slurm_shell(&ancestry, found, variable))
            shell_depth = found;
        if (found < depth) {
            innermost = each;
            depth = found;
        }
    }
    /* Slurm's MPI plugins give a shell the variables of PMIx or PALS too. */
    if (!innermost || depth >= shell_depth)
        return false;
    /* An identifier that was set by hand holds until the container or the machine starts again. */
    if (innermost->rank && !variable(innermost->rank) && ancestry.count)
        depth = ancestry.count - 1;

    *launch = (struct launch){.name = name_launch(innermost, variable)};
    /* A launcher outside this process's container cannot be seen. */
    if (innermost->identifier == UNIQUE || depth >= ancestry.count)
        return innermost->identifier != MEANINGLESS;
    launch->name_repeats = true;
    launch->launcher = ancestry.processes[depth];
    return true;
}
