#include "profile/call_targets.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/sort.h"
#include "profile/names.h"

int call_targets_add_site(struct profile *profile, const struct profile_record *caller,
                          uint32_t site, const uint64_t *targets, size_t count)
{
    struct profile_record record = {.hash = caller->hash, .counter_count = count + 1};
    struct buffer name = {0}, blob = {0};
    int error = -ENOMEM;

    buffer_printf(&name, CALL_TARGETS_PREFIX "%" PRIx64 ":%" PRIx32, caller->name_ref, site);
    for (size_t i = 0; i < count; i++)
        buffer_printf(&name, ":%" PRIx64, targets[i]);
    names_append_blob(&blob, buffer_span(&name));
    record.name_ref = hash_md5(buffer_span(&name));
    if (!name.failed && !blob.failed && set_add(&profile->names, buffer_span(&blob)) >= 0)
        error = profile_append(profile, record, NULL, NULL, NULL);
    buffer_free(&name);
    buffer_free(&blob);
    return error;
}

static int by_caller(const struct call_target *a, const struct call_target *b)
{
    ORDER_BY(a->caller, b->caller);
    ORDER_BY(a->caller_hash, b->caller_hash);
    return 0;
}

static int by_target(const void *left, const void *right)
{
    const struct call_target *a = left, *b = right;

    ORDER_BY(by_caller(a, b), 0);
    ORDER_BY(a->site, b->site);
    ORDER_BY(a->target, b->target);
    return 0;
}

static int by_count(const void *left, const void *right)
{
    const struct call_target *a = left, *b = right;

    ORDER_BY(by_caller(a, b), 0);
    ORDER_BY(a->site, b->site);
    ORDER_BY(b->count, a->count);
    return by_target(a, b);
}

/* `numbers` is the part of the name from the colon before its first number. */
static int read_site(struct call_targets *list, const struct profile *profile,
                     const struct profile_record *record, char *numbers)
{
    struct call_target entry = {.caller_hash = record->hash};

    entry.caller = strtoull(numbers + 1, &numbers, 16);
    entry.site = *numbers ? strtoul(numbers + 1, &numbers, 16) : 0;
    for (uint32_t i = 0; i < record->counter_count; i++) {
        entry.target = *numbers ? strtoull(numbers + 1, &numbers, 16) : CALL_TARGET_OTHER;
        entry.count = profile->counters.items[record->first_counter + i];
        if (entry.count && !array_push(list, entry))
            return -ENOMEM;
    }
    return 0;
}

static void add_up(struct call_targets *list)
{
    size_t kept = 0;

    array_sort(list, by_target);
    for (size_t i = 0; i < list->count; i++) {
        if (kept && !by_target(&list->items[kept - 1], &list->items[i]))
            list->items[kept - 1].count += list->items[i].count;
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    array_sort(list, by_count);
}

/* Each site's name is a blob of its own, so nothing need be decompressed. */
int call_targets_read(struct call_targets *list, const struct profile *profile)
{
    struct name_index names = {0};
    struct set blobs = {0};
    struct span text;
    int error = 0;

    for (size_t i = 0; !error && i < profile->names.members.count; i++)
        if (names_blob_text(profile->names.members.items[i], &text) &&
            span_starts_with(text, CALL_TARGETS_PREFIX) &&
            set_add(&blobs, profile->names.members.items[i]) < 0)
            error = -ENOMEM;
    if (!error && blobs.members.count)
        error = name_index_add(&names, &blobs, &(struct fault){0});
    for (size_t i = 0; !error && blobs.members.count && i < profile->records.count; i++) {
        const char *name = name_index_find(&names, profile->records.items[i].name_ref);

        if (name && span_starts_with(span_of_string(name), CALL_TARGETS_PREFIX))
            error = read_site(list, profile, &profile->records.items[i],
                              (char *)name + strlen(CALL_TARGETS_PREFIX) - 1);
    }
    add_up(list);
    name_index_free(&names);
    set_free(&blobs);
    return error;
}

struct call_targets call_targets_of(const struct call_targets *list,
                                    const struct profile_record *caller)
{
    const struct call_target wanted = {caller->name_ref, .caller_hash = caller->hash};
    size_t first = 0, end = list->count;

    while (first < end) {
        size_t middle = (first + end) / 2;

        if (by_caller(&list->items[middle], &wanted) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < list->count && !by_caller(&list->items[end], &wanted))
        end++;
    return (struct call_targets){end > first ? list->items + first : NULL, end - first, 0};
}
