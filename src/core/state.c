#include "core/state.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/once.h"
#include "core/config.h"

/* Enough for an idle device to say so, though other processes share it. */
#define HURRIED_WAIT_NS NS_PER_SECOND

static struct state process;
static struct process_once fresh;

struct state *state_peek(void)
{
    return process_once_done(&fresh) ? &process : NULL;
}

struct state *state_get(void)
{
    /* What a parent left may be half changed, so it is abandoned rather than freed. */
    if (process_once_begin(&fresh)) {
        process = (struct state){.pid = getpid(),
                                 .birth_ns = clock_steady_ns(),
                                 .collecting = PTHREAD_MUTEX_INITIALIZER,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
        process_once_end(&fresh);
    }
    return &process;
}

bool state_exiting(void)
{
    return state_get()->exiting;
}

uint64_t state_wait_deadline(void)
{
    const struct state *state = state_get();
    uint64_t wait = state->gave_up_waiting ? 0 : config_get()->wait_ns;

    return clock_steady_ns() +
           (state->in_a_hurry && wait > HURRIED_WAIT_NS ? HURRIED_WAIT_NS : wait);
}
