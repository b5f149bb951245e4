/* The device code with twins that a job reads, and giving the job other code in its place. */
#pragma once

#include "cc/clang/llvm.h"
#include "cc/shared/twin.h"

/* The code of one source for one processor. */
struct module {
    struct twin twin;
    size_t file;
    enum {
        USE_CODE,
        USE_EDITED, /* `ir`, made from the code. */
        USE_TWIN,   /* Or `ir` if there is one, made from the twin. */
    } use;
    LLVMModuleRef ir;
    struct buffer losses; /* Lines that tell the user what it goes without. */
};

/* A zeroed one is empty. */
struct inputs {
    ARRAY(struct input_file {
        size_t word; /* Of the job. */
        struct span bytes;
        const char *copy;
    })
    files;
    ARRAY(struct module) modules;
};

/* Looks into the files and libraries that the job names. 0 or -ENOMEM. */
int inputs_find(struct inputs *inputs, const struct command *job);
void inputs_free(struct inputs *inputs);

/*
 * Points `job`, a copy of the above, at files that hold what each module is to use; or if `plain`,
 * the code of the plain build wherever that is at hand.
 */
int inputs_substitute(struct inputs *inputs, struct build *build, bool plain, struct command *job,
                      struct fault *fault);

static inline bool module_is_bitcode(const struct module *module)
{
    return module->twin.label.kind != TWIN_WITH_LARGER_FRAMES;
}
