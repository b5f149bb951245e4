#include "cuda/sass/hazards.h"

#include <errno.h>
#include <stdio.h>

#include "base/once.h"
#include "core/status.h"
#include "sass/calls.h"

static struct process_lock guard;
static struct {
    struct set sharing, refused;
} kernels;
static atomic_bool exist;

static int refuse_kernels(const struct sass_code *code)
{
    for (size_t i = 0; i < code->functions.count; i++)
        if (code->functions.items[i].is_kernel &&
            set_add(&kernels.refused, code->functions.items[i].name) < 0)
            return -ENOMEM;
    return 0;
}

static void report_refusal(const struct sass_calls *calls)
{
    char name[300];

    if (calls->child) {
        snprintf(name, sizeof(name), "the image of %.250s", calls->child);
        status_skip(name, "CUPTI cannot count a kernel that another launches; " HAZARD_ADVICE);
    } else {
        snprintf(name, sizeof(name), "an image that calls %.250s", calls->graph_function);
        status_skip(name, "CUPTI may make a kernel fault if it controls a graph; " HAZARD_ADVICE);
    }
}

int hazards_add_cubin(const struct sass_code *code, bool *is_refused)
{
    struct sass_calls calls = {0};
    int error = sass_calls_find(&calls, code);

    *is_refused = calls.child || calls.graph_function;
    process_lock(&guard, &kernels, sizeof(kernels));
    if (!error)
        error = *is_refused ? refuse_kernels(code)
                            : set_add_all(&kernels.sharing, &calls.sharing_kernels);
    exist = kernels.sharing.members.count || kernels.refused.members.count;
    process_unlock(&guard);
    if (*is_refused)
        report_refusal(&calls);
    sass_calls_free(&calls);
    return error;
}

bool hazards_refuse_any(const struct set *names, bool and_unknown)
{
    bool found;

    process_lock(&guard, &kernels, sizeof(kernels));
    found = and_unknown && kernels.refused.members.count;
    for (size_t i = 0; !found && i < names->members.count; i++)
        found = set_find(&kernels.refused, names->members.items[i]) >= 0;
    process_unlock(&guard);
    return found;
}

struct hazard hazard_of(const char *kernel)
{
    struct hazard hazard = {0};
    long at;

    if (!exist || !kernel)
        return hazard;
    process_lock(&guard, &kernels, sizeof(kernels));
    at = set_find(&kernels.sharing, span_of_string(kernel));
    hazard.sharer = at < 0 ? 0 : at + 1;
    hazard.is_refused = set_find(&kernels.refused, span_of_string(kernel)) >= 0;
    process_unlock(&guard);
    return hazard;
}
