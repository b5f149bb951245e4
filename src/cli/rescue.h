/* The supervisor of gpuprof-exec --rescue. profile/rescue.h tells how it works. */
#pragma once

#include "base/buffer.h"
#include "profile/rescue.h"
#include "profile/store.h"

struct held_slot {
    struct rescue_slot about;
    int memory; /* A descriptor, which other slots may share. */
    struct buffer path, plan;
    struct profile counts;  /* Describes the unit. */
    struct buffer stored;   /* The counters that files already have; empty means zeros. */
    struct buffer promised; /* What `stored` becomes if the draft is published. */
};

/* A process that has counts in slots, and has not stored them all. */
struct ward {
    uint64_t own_pid, birth_ns; /* As it knows itself. */
    long pid;                   /* As we know it. */
    bool paused;
    struct draft draft;
    ARRAY(struct held_slot) slots;
};

/* Acts on one message, and takes over `fd`. False if it makes no sense. */
bool ward_hear(struct ward *ward, enum rescue_kind kind, struct span body, int fd);
/* Stores what the dead process did not. */
void ward_rescue(struct ward *ward);
void ward_free(struct ward *ward);

/* Reads a slot into the empty `bytes`. The first call starts the driver. */
int rescue_read_device(int memory, const struct rescue_place *place, struct buffer *bytes,
                       struct fault *fault);
