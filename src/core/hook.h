/* What surrounds the work of every hook. */
#pragma once

#include <stdbool.h>

struct hook_frame {
    int saved_errno, cancel_state;
};

/*
 * Between these, errno is kept and the thread cannot be cancelled. If hook_enter() is false, the
 * hook was reached from within another, or from a call of ours: it must only forward the call, and
 * not call hook_leave().
 */
bool hook_enter(struct hook_frame *frame);
void hook_leave(const struct hook_frame *frame);

bool hook_is_inside(void);
