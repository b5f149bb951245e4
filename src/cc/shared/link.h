/* What goes into a link of device code, and what comes out. */
#pragma once

#include "base/process.h"
#include "ptx/fit.h"

/* `word` is the file's place in the command. It takes over the mapping of `bytes`. */
typedef int (*link_visit)(size_t word, struct span bytes, void *context);

/* Visits the objects and archives that the job names and that hold twins, until one gives other
 * than 0. */
int link_each_input(const struct command *job, link_visit visit, void *context);

/* Whether any NVIDIA kernel in the file may recurse, or that cannot be told. */
bool link_may_recurse(const char *path);

/* For a source whose twin with larger frames could not be taken. It takes the source's name. */
#define LINK_RECURSION_FORMAT                                                                      \
    "%s: some of its code goes without its counters or its profile, since the program may "        \
    "recurse and its stack frames would grow; " FIT_STACK_ADVICE
