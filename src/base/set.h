/* A set of byte strings that keeps their order and its own copies. A zeroed set is empty. */
#pragma once

#include "base/array.h"
#include "base/span.h"
#include "base/table.h"

struct set {
    ARRAY(struct span) members; /* Each is followed by a NUL, and never moves. */
    struct table index;
};

/* The position of the member, new or old, or -ENOMEM. */
long set_add(struct set *set, struct span member);
/* Its position, or -ENOENT. */
long set_find(const struct set *set, struct span member);
/* 0 or -ENOMEM. */
int set_add_all(struct set *set, const struct set *other);
void set_free(struct set *set);

static inline const char *set_string(const struct set *set, size_t position)
{
    return (const char *)set->members.items[position].data;
}
