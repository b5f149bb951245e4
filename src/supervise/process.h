/* What the supervisor knows of one process, and what it saves after that has died. */
#pragma once

#include "base/buffer.h"
#include "profile/rescue.h"
#include "profile/run_store.h"
#include "profile/store.h"

struct held_area {
    struct rescue_area about;
    int memory; /* A descriptor, which other areas may share. */
    struct buffer path, plan;
    struct profile counts;  /* Describes the unit. */
    struct buffer stored;   /* The counters that files already have; empty means zeros. */
    struct buffer promised; /* What `stored` becomes if the draft is published. */
};

/* A process that has counts in areas, and has not stored them all. */
struct supervised {
    uint64_t own_pid, birth_ns; /* As seen in its own PID namespace. */
    long pid;                   /* As seen in ours. */
    bool paused;
    struct draft draft;
    struct run_store record; /* Has the process down as unsaved. */
    ARRAY(struct held_area) areas;
};

/* Acts on one message, and takes over `fd`. False if it makes no sense. */
bool supervised_receive(struct supervised *process, enum rescue_kind kind, struct span body,
                        int fd);
/* Stores what the dead process did not. */
void supervised_rescue(struct supervised *process);
void supervised_free(struct supervised *process);
