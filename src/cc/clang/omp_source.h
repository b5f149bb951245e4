/*
 * Which lines of a translation unit its OpenMP directives govern. The IR does not tell, so this
 * reads the preprocessor's output, in which lines have the numbers that debug locations give them.
 */
#pragma once

#include "base/buffer.h"
#include "base/set.h"

/* A directive that governs a statement, and that clang does not count correctly. */
struct directive {
    char name[16]; /* Its first word. */
    uint32_t file;
    uint32_t first, body, last; /* The pragma's line, and the statement's first and last. */
    bool is_target;             /* The statement is a kernel. */
    bool spoils_function;       /* Clang's counts are wrong after the statement too. */
};

/* The statement after an `if` or its `else`. */
struct arm {
    uint32_t condition, condition_end; /* The lines of the `if` and its closing parenthesis. */
    uint32_t first, last;
};

enum line_flag {
    LINE_CODE = 1,      /* It has more than braces, `else` and the like. */
    LINE_EFFECT = 2,    /* It names something, and not just to cast it to void. */
    LINE_JUMP = 4,      /* It has `break` or the like, which may be no more than a branch. */
    LINE_PRAGMA = 8,    /* A directive starts here. */
    LINE_HEADER = 16,   /* The parentheses of a `for` go on from the line before. */
    LINE_REPEATED = 32, /* Clang may emit it twice. */
    LINE_FOR = 64,
    LINE_CONTINUED = 128, /* It starts in the middle of an expression or declaration. */
};

struct omp_file {
    ARRAY(uint8_t) flags;   /* By line. */
    ARRAY(struct arm) arms; /* Those inside directives. */
};

/* A zeroed one is empty. */
struct omp_source {
    struct set paths;
    ARRAY(struct omp_file) files;       /* As `paths`. */
    ARRAY(struct directive) directives; /* In the order of the text. */
};

void omp_source_read(struct omp_source *source, const char *preprocessed);
void omp_source_free(struct omp_source *source);

static inline unsigned omp_file_flags(const struct omp_file *file, uint32_t line)
{
    return line < file->flags.count ? file->flags.items[line] : 0;
}

static inline bool directive_holds(const struct directive *outer, const struct directive *inner)
{
    return outer->file == inner->file && outer->first <= inner->first && inner->last <= outer->last;
}
