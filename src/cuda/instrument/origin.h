/* What an image can be made from again: the inputs of its compile or link, and their options. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "cuda/instrument/jit_options.h"

/* How NVVM's code for link-time optimisation starts. */
#define LTO_IR_MAGIC "\xed\x43\x4e\x7f"

struct input {
    int type; /* A CUjitInputType. */
    struct buffer bytes;
    struct buffer ptxas_options;
    struct jit_options options; /* Of cuLinkAddData(). */
    /* Of code that was compiled from strings: each one's name, then its text, with their NULs. */
    struct buffer sources;
};

/* A zeroed origin is empty. */
struct origin {
    ARRAY(struct input) inputs;
    struct jit_options options; /* Of cuLinkCreate(). */
    bool relocatable;           /* It is to be linked, even if it has one input. */
    bool has_other_code;        /* Not all of the program's own inputs have PTX. */
    bool incomplete;            /* Memory ran out, or an input could not be read. */

    /* If nvJitLink linked it: that copy of the library, and its options, each with its NUL. */
    const struct compiler *linker;
    struct buffer linker_options;
};

/* Gives the new input, or NULL without memory. `options` may be NULL. */
struct input *origin_add_input(struct origin *origin, int type, struct span bytes,
                               struct span ptxas_options, const struct jit_options *options);
struct input *origin_copy_input(struct origin *origin, const struct input *input);
bool origin_has_input(const struct origin *origin, int type);
/* Copies all but the inputs into an empty origin. */
void origin_copy_settings(struct origin *to, const struct origin *from);
void origin_free(struct origin *origin);

/*
 * Fills the empty `image` with what a compiler is to be given: PTX with ptxas options becomes a fat
 * binary that has both. Gives its CUjitInputType, or -ENOMEM.
 */
int input_make_image(const struct input *input, struct buffer *image);

void input_add_source(struct input *input, const char *name, const char *text);
/* Takes the next of an input's sources from `rest`. False at the end. */
bool input_next_source(struct span *rest, const char **name, const char **text);
/* The text of the source whose name ends as `path` does, or NULL. */
const char *input_find_source(const struct input *input, const char *path);
