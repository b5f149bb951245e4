#include "profile/run.h"

#include <inttypes.h>
#include <stdlib.h>

/* The parts of a job whose name can repeat. Each node has its own place and launcher. */
#define JOB_NAME UINT64_C(0xffffff0000000000)
#define JOB_PLACE UINT64_C(0x000000ffff000000)
#define JOB_LAUNCHER UINT64_C(0x0000000000ffffff)

static void find_job(struct run *run, variable_lookup variable)
{
    struct launch launch;

    if (!launch_find(variable, &launch))
        return;
    run->job = launch.name;
    if (launch.name_repeats) {
        run->job = (launch.name & JOB_NAME) | (procfs_place() & JOB_PLACE) |
                   (procfs_identity(&launch.launcher) & JOB_LAUNCHER);
        run->launched_ns = procfs_started_ns(&launch.launcher);
    }
}

struct run run_find(uint64_t started_ns, variable_lookup variable)
{
    const char *inherited = variable(RUN_VARIABLE);
    struct run run = {0};
    char *end;

    if (inherited) {
        run.started_ns = strtoull(inherited, &end, 10);
        if (*end == ':')
            run.job = strtoull(end + 1, &end, 10);
        if (*end == ':')
            run.launched_ns = strtoull(end + 1, &end, 10);
    }
    if (!run.started_ns || run.started_ns > started_ns)
        run.started_ns = started_ns;
    if (!run.job)
        find_job(&run, variable);
    return run;
}

void run_describe(const struct run *run, struct buffer *text)
{
    buffer_printf(text, "%" PRIu64, run->started_ns);
    if (run->job)
        buffer_printf(text, ":%" PRIu64 ":%" PRIu64, run->job, run->launched_ns);
}

/*
 * Another launcher in the same place is another launch, whatever the times say: one that a shell
 * ran by exec has the shell's start time.
 */
bool run_job_includes(const struct run *run, uint64_t job, uint64_t written_ns)
{
    uint64_t difference = run->job ^ job;

    return (run->job && !difference) || (run->launched_ns && !(difference & JOB_NAME) &&
                                         difference & JOB_PLACE && written_ns >= run->launched_ns);
}

bool run_includes(const struct run *run, uint64_t job, uint64_t written_ns)
{
    return written_ns >= run->started_ns || run_job_includes(run, job, written_ns);
}
