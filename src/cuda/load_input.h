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
    bool is_embedded;  /* It is a part of that executable or library. */
    struct buffer name;
    struct span mapped;
    const void *start; /* What the driver could load it from. */
    bool is_fatbin;
    struct fatbin fatbin;
    /* Of relocatable device code (-rdc): the fat binaries that were linked, and then NULL. */
    const void *const *linked_from;
    struct image image; /* Unless it is a fat binary. */
};

/* Sets `name` even if it fails. Never reads memory that is not there. */
int load_input_open(struct load_input *input, struct fault *fault);
void load_input_close(struct load_input *input);

/* The fat binary in one of the CUDA runtime's wrappers; or `memory`, if it is no wrapper. */
const void *load_input_unwrap(const void *memory);

int load_input_survey(const struct load_input *input, struct survey *survey, struct fault *fault);
