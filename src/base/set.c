#include "base/set.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

static long find_hashed(const struct set *set, struct span member, uint64_t hash)
{
    struct table_search search = table_search(&set->index, hash);
    uint32_t position;

    while (table_next(&search, &position))
        if (span_equal(set->members.items[position], member))
            return position;
    return -ENOENT;
}

long set_find(const struct set *set, struct span member)
{
    return find_hashed(set, member, hash_bytes(0, member));
}

long set_add(struct set *set, struct span member)
{
    uint64_t hash = hash_bytes(0, member);
    long position = find_hashed(set, member, hash);
    uint8_t *copy;

    if (position >= 0)
        return position;
    if (!array_reserve(&set->members, 1) || !table_reserve(&set->index, 1))
        return -ENOMEM;
    copy = malloc(member.size + 1);
    if (!copy)
        return -ENOMEM;
    span_read(member, 0, copy, member.size);
    copy[member.size] = 0;

    table_insert(&set->index, hash, set->members.count);
    set->members.items[set->members.count] = span_of(copy, member.size);
    return (long)set->members.count++;
}

int set_add_all(struct set *set, const struct set *other)
{
    for (size_t i = 0; i < other->members.count; i++)
        if (set_add(set, other->members.items[i]) < 0)
            return -ENOMEM;
    return 0;
}

void set_free(struct set *set)
{
    for (size_t i = 0; i < set->members.count; i++)
        free((void *)set->members.items[i].data);
    free(set->members.items);
    table_free(&set->index);
    *set = (struct set){0};
}
