/*
 * The build without counters, which runs beside the one with them. It gives the user nvcc's own
 * diagnostics, the host its stubs, and the counters their bounds.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "cc/nvcc/workplace.h"

/* One GPU that a PTX file is assembled for. */
struct target {
    struct command options; /* Of ptxas, with no files. */
    const char *cubin_path;
    bool is_wanted; /* Else nvcc makes no cubin of this PTX, and this is only to measure it. */
    struct buffer cubin, messages;
    int status;
};

enum front_end_state {
    FRONT_END_SUCCEEDED,
    FRONT_END_RUNNING,
    FRONT_END_FAILED,
};

struct plain_build {
    struct command front_end; /* A job of cudafe++ that must run first, or empty. */
    _Atomic enum front_end_state front_end_state;
    struct command cicc;
    const char *ptx_path;
    struct buffer ptx;
    int status; /* Of the front end, or of cicc. */
    ARRAY(struct target) targets;
    pthread_t thread;
    bool is_compiled, is_running;
};

/* Fills `plain`, zeroed but for `front_end`, for one of nvcc's cicc jobs, and starts it. */
void plain_build_start(struct plain_build *plain, struct workplace *workplace,
                       const struct command *cicc);

/*
 * Until this has been called, only `front_end_state` and the targets' options may be read. False if
 * a tool failed.
 */
bool plain_build_wait(struct plain_build *plain);

void plain_build_free(struct plain_build *plain);
