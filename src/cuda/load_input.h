/* What a program hands to the driver to load: a fat binary, a cubin or PTX. */
#pragma once

#include "image/fatbin.h"
#include "image/survey.h"

struct load_input {
    const char *path;   /* A file, or else... */
    const void *memory; /* ...a pointer with no size. */
    const void *caller;

    /* Set by load_input_open(). */
    const char *owner; /* The executable or library that it came from, or the file. */
    struct buffer name;
    struct span mapped;
    const void *start; /* What the driver could load it from. */
    bool is_fatbin, relocatable;
    struct fatbin fatbin;
    struct image image; /* Unless it is a fat binary. */
};

/* Sets `name` even if it fails. Never reads memory that is not there. */
int load_input_open(struct load_input *input, struct fault *fault);
void load_input_close(struct load_input *input);

int load_input_survey(const struct load_input *input, struct survey *survey, struct fault *fault);
