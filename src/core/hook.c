#include "core/hook.h"

#include <errno.h>

#include "core/config.h"
#include "core/save.h"
#include "core/state.h"

/* The dynamic TLS model may allocate, and would need the loader as a library. */
static _Thread_local bool inside_hook __attribute__((tls_model("initial-exec")));

bool hook_enter(struct hook_frame *frame)
{
    if (inside_hook)
        return false;
    inside_hook = true;
    frame->saved_errno = errno;
    /* Cancellation in the middle of our work would leave a lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &frame->cancel_state);
    config_get();
    return true;
}

void hook_leave(const struct hook_frame *frame)
{
    struct state *state = state_peek();

    /* A teardown that comes after the exit handler has nobody to write for it. */
    if (state && state->exiting)
        save_now();
    inside_hook = false;
    pthread_setcancelstate(frame->cancel_state, NULL);
    errno = frame->saved_errno;
}

bool hook_is_inside(void)
{
    return inside_hook;
}
