/*
 * A list whose members one thread may use, with no lock held, while another takes them out. A
 * member is the first field of the structure that it stands for.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct roster_member {
    uint64_t key; /* Not unique. */
    struct roster_member *next;
    unsigned users;
    atomic_bool leaving; /* A user should let go soon. */
};

struct roster {
    pthread_mutex_t lock;
    pthread_cond_t released;
    struct roster_member *first;
};

#define ROSTER_INITIALIZER {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL}
#define ROSTER_ANY 0

void roster_add(struct roster *roster, struct roster_member *member);
/* False, adding nothing, if the key is there already. */
bool roster_add_new(struct roster *roster, struct roster_member *member);

/*
 * Lets go of `previous`, unless it is NULL, and holds the next member that has `key`. Go on until
 * it returns NULL.
 */
void *roster_next(struct roster *roster, uint64_t key, void *previous);

/* Takes out one member that has `key`, once nobody holds it. NULL if there is none. */
void *roster_take(struct roster *roster, uint64_t key);
