/* Functions that need more than they do in the plain build. */
#pragma once

#include "base/array.h"
#include "base/fault.h"
#include "base/span.h"

struct misfit {
    char *processor;
    char *function;      /* Empty if no one function is to blame. */
    unsigned waves;      /* If not 0, it is an AMD kernel that has lost some of these. */
    struct fault reason; /* Follows "with counters". */
};

struct misfits {
    ARRAY(struct misfit) list;
};

/* 0 or -ENOMEM. */
int misfits_add(struct misfits *misfits, const char *processor, struct span function,
                unsigned waves, const struct fault *reason);
void misfits_free(struct misfits *misfits);
