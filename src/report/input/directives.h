/* The OpenMP directives in the text of a source, by what clang's front end makes of their
 * statements. */
#pragma once

#include "report/source_text.h"

struct directives {
    ARRAY(struct directive {
        uint32_t line, last_line; /* The statement starts on the line after the last. */
        bool is_outlined;         /* The statement becomes a function of its own. */
        bool is_loop; /* The runtime runs its rounds, its sections, or the parts of an untied task.
                       */
    })
    list;
};

/* Adds, in order, those that change how often a statement runs or how it is counted. */
void directives_find(struct directives *directives, const struct source_text *text);
