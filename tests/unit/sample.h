/* Small profiles for the unit tests. */
#pragma once

#include "base/hash.h"
#include "profile/names.h"
#include "profile/profile.h"
#include "tests/unit/unit.h"

/* Adds a function with the counters `count` and `count + 1`, and a bitmap byte unless it is 0. */
static inline void sample_add(struct profile *profile, const char *name, uint64_t count,
                              uint8_t bits)
{
    struct profile_record record = {.name_ref = hash_md5(span_of_string(name)),
                                    .hash = 77,
                                    .counter_count = 2,
                                    .bitmap_size = bits != 0};
    struct buffer blob = {0};

    profile->version = profile->version ? profile->version : 10;
    names_append_blob(&blob, span_of_string(name));
    ck_assert_int_ge(set_add(&profile->names, buffer_span(&blob)), 0);
    ck_assert_int_eq(profile_append(profile, record, (uint64_t[]){count, count + 1}, NULL, &bits),
                     0);
    buffer_free(&blob);
}

/* The first counter of the function, or -1 if there is none of that name. */
static inline int64_t sample_count(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->records.count; i++) {
        if (profile->records.items[i].name_ref == hash_md5(span_of_string(name)))
            return (int64_t)profile->counters.items[profile->records.items[i].first_counter];
    }
    return -1;
}
