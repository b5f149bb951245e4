/*
 * A hash index over an array that the caller keeps: it maps a hash to the positions of the items
 * that may have it, and the caller compares those. A zeroed table is empty.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_entry {
        uint32_t hash;
        uint32_t position; /* Plus one; 0 marks a free entry. */
    } *entries;
    size_t count, capacity;
};

struct table_search {
    const struct table *table;
    uint32_t hash;
    size_t next;
};

/* After this, `more` insertions cannot fail. Both are false if memory ran out. */
bool table_reserve(struct table *table, size_t more);
bool table_insert(struct table *table, uint64_t hash, uint32_t position);
void table_free(struct table *table);

static inline struct table_search table_search(const struct table *table, uint64_t hash)
{
    return (struct table_search){table, (uint32_t)hash, (uint32_t)hash};
}

/* Yields each candidate in turn. */
static inline bool table_next(struct table_search *search, uint32_t *position)
{
    while (search->table->count) {
        struct table_entry entry =
            search->table->entries[search->next++ & (search->table->capacity - 1)];

        if (!entry.position)
            break;
        if (entry.hash == search->hash) {
            *position = entry.position - 1;
            return true;
        }
    }
    return false;
}
