/* Assembling PTX with ptxas, within the resources of the plain build (ptx/fit.h). */
#pragma once

#include "cc/shared/twin.h"
#include "ptx/fit.h"

/* What a compiler must supply. Each gives 0, an exit status or a negative errno. */
struct fitting_steps {
    /*
     * Compiles the source, and appends the PTX to `raw`. `unwanted` is what `rewrite` said of the
     * last result: the functions that it stands for must now have no counters.
     */
    int (*compile)(struct span unwanted, struct buffer *raw, void *context);
    /* Appends to `out` the PTX as ptxas is to have it. */
    int (*rewrite)(struct span raw, struct ptx_options options, struct buffer *out,
                   struct buffer *unwanted, void *context);
    /* Appends to `text` the PTX of the plain build. */
    int (*compile_plain)(struct buffer *text, void *context);
    /*
     * Both append to `cubin`, and give -ENOEXEC with a fault if ptxas refuses. Of a plain cubin,
     * only the figures are used.
     */
    int (*assemble)(struct span text, struct buffer *cubin, void *context);
    int (*assemble_plain)(struct span text, struct buffer *cubin, void *context);
};

/* Zero it, then set the first fields. */
struct fitting {
    const struct fitting_steps *steps;
    void *context;
    struct twin_origin origin;
    bool relocatable;
    bool may_have_twin; /* The linker gets the cubin as it is. */
    bool uses_profile;  /* It differs from the plain build by that, and not by counters. */

    struct buffer text, cubin; /* The result. */
    struct fault fault;

    struct fit fit;
    struct buffer raw, plain_text, plain_cubin;
    struct buffer roomy; /* A cubin for programs that do not recurse, or nothing. */
};

/* Compiles the source. */
int fitting_start(struct fitting *fitting);

/* Then makes a text and a cubin that fit, or the plain ones, and says what that has cost. */
int fitting_finish(struct fitting *fitting);

/* Or these make a text with no limits, and a cubin of it. */
int fitting_rewrite(struct fitting *fitting);
int fitting_assemble(struct fitting *fitting);

void fitting_free(struct fitting *fitting);
