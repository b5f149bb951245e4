/* Changing a compiler job's IR on its way through. */
#pragma once

#include "cc/clang/llvm.h"

struct edit_input {
    const struct build *build;
    const struct command *job;
    struct span bitcode; /* What the module was read from. */
    struct fault *fault;
    void *context;
};

/* 0 or a negative errno. */
typedef int (*edit_function)(LLVMModuleRef module, const struct edit_input *input);

/* False for preprocessing, and for a front end whose passes a later job will run. */
bool edit_is_possible(const struct command *job);

/*
 * Runs `first` as far as bitcode and edits that. `second`, which is left for the caller to run, is
 * made to go on from there. Both start as copies of one job. Returns an exit status.
 */
int edit_between(struct build *build, struct command *first, edit_function edit, void *context,
                 struct command *second);
