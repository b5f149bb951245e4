#include "base/table.h"

#include <stdlib.h>

static void place(struct table *table, struct table_slot slot)
{
    size_t mask = table->capacity - 1, at = slot.hash & mask;

    while (table->slots[at].position)
        at = (at + 1) & mask;
    table->slots[at] = slot;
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
    larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].position)
            place(&larger, table->slots[i]);
    free(table->slots);
    *table = larger;
    return true;
}

bool table_insert(struct table *table, uint64_t hash, uint32_t position)
{
    if (!table_reserve(table, 1))
        return false;
    place(table, (struct table_slot){(uint32_t)hash, position + 1});
    return true;
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
