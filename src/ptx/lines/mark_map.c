#include "ptx/lines/mark_map.h"

#include <stdlib.h>

#include "base/hash.h"

static uint64_t hash_set(uint64_t hash, const struct set *set)
{
    for (size_t i = 0; i < set->members.count; i++)
        hash = hash_bytes(hash, set->members.items[i]);
    return hash;
}

uint64_t mark_map_hash(const struct mark_map *map)
{
    uint64_t hash = hash_set(hash_set(0, &map->paths), &map->names);

    hash =
        hash_bytes(hash, span_of(map->items.items, map->items.count * sizeof(*map->items.items)));
    return hash_bytes(hash,
                      span_of(map->terms.items, map->terms.count * sizeof(*map->terms.items)));
}

void mark_map_free(struct mark_map *map)
{
    set_free(&map->paths);
    set_free(&map->names);
    free(map->owners.items);
    free(map->terms.items);
    free(map->functions.items);
    free(map->items.items);
    *map = (struct mark_map){0};
}
