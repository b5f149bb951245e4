/*
 * A list whose items one thread may use, pinned (base/pin.h), while another takes them out. An item
 * is the first field of the structure that it stands for.
 */
#pragma once

#include <pthread.h>

#include "base/pin.h"

struct pin_list_item {
    uint64_t key; /* Not unique. */
    struct pin_list_item *next;
    struct pins pins;
};

struct pin_list {
    pthread_mutex_t lock;
    struct pin_list_item *first;
};

#define PIN_LIST_INITIALIZER {PTHREAD_MUTEX_INITIALIZER, NULL}
#define PIN_LIST_ANY 0

void pin_list_add(struct pin_list *list, struct pin_list_item *item);
/* False, adding nothing, if the key is there already. */
bool pin_list_add_new(struct pin_list *list, struct pin_list_item *item);

/* Releases `previous`, unless it is NULL, and pins the next item with `key`. Go on until NULL. */
void *pin_list_next(struct pin_list *list, uint64_t key, void *previous);

/* Takes out one item with `key`, once nobody has it pinned. NULL if there is none. */
void *pin_list_take(struct pin_list *list, uint64_t key);
