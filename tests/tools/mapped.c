#include "tests/tools/mapped.h"

#include <stdlib.h>

#include "base/hash.h"

static uint64_t next(struct span *rest)
{
    uint64_t value;

    if (!span_take_uleb(rest, &value))
        abort();
    return value;
}

static struct span find_path(const struct profile *profile, uint64_t names_ref)
{
    for (size_t i = 0; i < profile->covmap.members.count; i++) {
        struct span names = span_skip(profile->covmap.members.items[i], 16);

        if (hash_md5(names) != names_ref)
            continue;
        for (int skipped = 0; skipped < 5;
             skipped++) /* The list's sizes, the folder, the length. */
            next(&names);
        return names;
    }
    abort();
}

static const uint64_t *find_counters(const struct profile *profile, struct span entry)
{
    for (size_t i = 0; i < profile->records.count; i++) {
        const struct profile_record *record = &profile->records.items[i];

        if (record->name_ref == span_uint(entry, 0, 8) && record->hash == span_uint(entry, 12, 8))
            return profile->counters.items + record->first_counter;
    }
    abort();
}

void mapped_each(const struct profile *profile,
                 void (*visit)(const struct mapped_region *region, void *context), void *context)
{
    for (size_t i = 0; i < profile->covfun.members.count; i++) {
        struct span entry = profile->covfun.members.items[i], rest = span_skip(entry, 28 + 3);
        struct mapped_region region = {.path = find_path(profile, span_uint(entry, 20, 8))};
        const uint64_t *counters = find_counters(profile, entry);

        for (uint64_t left = next(&rest); left; left--) {
            uint64_t first = next(&rest);

            region.is_branch = !(first & 3);
            region.count = counters[(region.is_branch ? next(&rest) : first) >> 2];
            region.not_taken = region.is_branch ? counters[next(&rest) >> 2] : 0;
            region.line += next(&rest);
            next(&rest);
            region.last_line = region.line + next(&rest);
            next(&rest);
            visit(&region, context);
        }
    }
}
