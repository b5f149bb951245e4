/* What a program hands to the driver to load: a fat binary, a cubin or PTX. */
#pragma once

#include "image/fatbin.h"
#include "image/survey.h"

struct source {
    const char *path;   /* A file, or else... */
    const void *memory; /* ...a pointer with no size. */
    const void *caller;

    /* Set by source_open(). */
    const char *owner; /* The executable or library that it came from, or the file. */
    struct buffer name;
    struct span mapped;
    const void *start; /* What the driver could load it from. */
    bool is_fatbin, relocatable;
    struct fatbin fatbin;
    struct image image; /* Unless it is a fat binary. */
};

/* Sets `name` even if it fails. Never reads memory that is not there. */
int source_open(struct source *source, struct fault *fault);
void source_close(struct source *source);

int source_survey(const struct source *source, struct survey *survey, struct fault *fault);
