/* Compiling a source with marks (cc/source/mark.h), and without those that cicc refuses. */
#pragma once

#include "cc/nvcc/plain.h"
#include "cc/source/source.h"

/* Zero it, then call marked_build_open(). Each int is 0 or a negative errno. */
struct marked_build {
    struct buffer original, text;
    struct source source;
    struct command cicc;
    bool adds_lines; /* It asks for line information, and the user did not. */
    const char *source_path, *ptx_path;
    const char *own_identifier_path; /* For a compile that cannot wait for the front end's. */
    /* Of the first compile, to which a compile for another GPU goes back. */
    struct buffer first_ptx, first_markings;
};

/* Reads and marks the input of one of nvcc's cicc jobs. */
int marked_build_open(struct marked_build *marked, struct workplace *workplace,
                      const struct command *cicc, struct fault *fault);
void marked_build_free(struct marked_build *marked);

/* The first compile, which says which functions had to lose marks. -ENOEXEC if it cannot be done.
 */
int marked_build_compile(struct marked_build *marked, struct plain_build *plain,
                         struct fault *fault);

/*
 * Appends to `ptx` that of the latest compile less the functions of the `unwanted` marks, or if
 * there are none, that of the first. The source's map is then for it.
 */
int marked_build_compile_without(struct marked_build *marked, struct span unwanted,
                                 struct buffer *ptx, struct fault *fault);

/* Appends a declaration for each function that cicc took only without marks. */
void marked_build_declare_refused(const struct marked_build *marked, struct buffer *ptx);
