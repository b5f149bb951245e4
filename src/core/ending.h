/*
 * Endings that run no exit handlers: _exit, exec and signals. They can come at any point of any
 * thread, so the snapshot thread does the saving, and is waited for only so long.
 */
#pragma once

#include "core/state.h"

/* For back ends whose runtime has threads of its own, once it has loaded code with counters. */
void ending_prepare(void);

/* These three are safe in a signal handler and in a vfork child, and keep errno. */
void ending_save_before_exit(void);
void ending_save_before_exec(void);
void ending_note_failed_exec(void);

/* After a process's last save. `for_good`: it was written, and no more will be counted. */
void ending_note_saved(struct state *state, bool for_good);

/* With --rescue, has SIGTERM and SIGINT take a snapshot first, unless the program handles them. */
void ending_catch_for_rescue(void);

/* Ends the process by the signal that was caught, if there is one. */
void ending_raise_caught(void);
