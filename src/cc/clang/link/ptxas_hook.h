/*
 * A linker that generates PTX runs ptxas out of our sight. So the link is given a folder in which
 * gpuprof-cc goes by that name, tunes the PTX, and fits it (ptx/fit.h).
 */
#pragma once

#include "cc/clang/build.h"
#include "cc/clang/link/misfits.h"

enum hook_pass {
    HOOK_MEASURE_PLAIN,
    HOOK_FIT,
    HOOK_FIT_RECURSIVE, /* The plain program has a stack whose size the linker cannot work out. */
};

/* These are for the gpuprof-cc that runs the link. This one makes `job` use a new folder. */
int ptxas_hook_install(struct build *build, struct command *job, const char **folder,
                       struct fault *fault);
void ptxas_hook_set_pass(enum hook_pass pass);

/* After a link that failed, adds the functions that must lose their counters, if that was why. */
int ptxas_hook_take_misfits(const char *folder, struct misfits *misfits);

/* The processor's code is all plain now, and is to be assembled as it is. */
int ptxas_hook_pass_over(const char *folder, const char *processor);

/* Whether this process was started in ptxas's place; and its work then, with an exit status. */
bool ptxas_hook_is_called(const char *program);
int ptxas_hook_run(char *const *words);
