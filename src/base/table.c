#include "base/table.h"

#include <stdlib.h>

static void place(struct table *table, struct table_entry entry)
{
    size_t mask = table->capacity - 1, at = entry.hash & mask;

    while (table->entries[at].position)
        at = (at + 1) & mask;
    table->entries[at] = entry;
    table->count++;
}

bool table_reserve(struct table *table, size_t more)
{
    struct table larger = {.capacity = 16};

    if (more >= UINT32_MAX - table->count)
        return false;
    if (2 * (table->count + more) <= table->capacity)
        return true;
    while (larger.capacity < 2 * (table->count + more))
        larger.capacity *= 2;
    larger.entries = calloc(larger.capacity, sizeof(*larger.entries));
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].position)
            place(&larger, table->entries[i]);
    free(table->entries);
    *table = larger;
    return true;
}

bool table_insert(struct table *table, uint64_t hash, uint32_t position)
{
    if (!table_reserve(table, 1))
        return false;
    place(table, (struct table_entry){(uint32_t)hash, position + 1});
    return true;
}

void table_free(struct table *table)
{
    free(table->entries);
    *table = (struct table){0};
}
