/* The rules of ptx/fit.h for AMD GPUs: a kernel keeps its waves, and recursion its depth. */
#pragma once

#include "cc/clang/link/misfits.h"
#include "cc/clang/link/program.h"

/* What the functions for one processor need, by their stems. A zeroed one is empty. */
struct amd_needs {
    struct set names;
    ARRAY(struct amd_need {
        unsigned frame;
        unsigned waves; /* 0 unless it is a kernel. */
        bool has_open_stack;
    })
    functions;
    bool at_least; /* No build could need less of what matters. */
};

/* Makes a job that generates code record the frames. */
void amd_fit_prepare(struct command *job, const struct build *build, const char *triple);

/* Reads all code objects for the processor from a file of any kind. */
int amd_needs_read(struct amd_needs *needs, struct span file, const char *processor,
                   struct fault *fault);
void amd_needs_free(struct amd_needs *needs);

/* Adds the functions that break a rule. 0 or -ENOMEM. */
int amd_fit_compare(const struct program *program, const struct amd_needs *plain,
                    const struct amd_needs *counted, bool stack_may_grow, struct misfits *misfits);

/* Has LLVM allocate the registers of the marked functions for so many waves. False if it had to. */
bool amd_fit_ask_for_waves(struct program *program, const bool *marks, unsigned waves);
