#include "profile/regions.h"

#include <errno.h>

#include "base/hash.h"

#define COVMAP_VERSION 6
/* A region starts with a counter, whose low bits tag it. Tag 0 leaves room for a kind of region. */
#define COUNTER(index) ((uint64_t)(index) << 2 | 1)
#define BRANCH_REGION (4 << 3)

void regions_encode(const struct region *regions, size_t count, struct buffer *out)
{
    /* One file, which is second in the list of names, and no expressions. */
    static const uint8_t start[] = {1, 1, 0};
    uint32_t previous_line = 0;

    buffer_append(out, start, sizeof(start));
    buffer_append_uleb(out, count);
    for (const struct region *region = regions; region < regions + count; region++) {
        if (region->column) {
            buffer_append_uleb(out, BRANCH_REGION);
            buffer_append_uleb(out, COUNTER(region->counter));
        }
        buffer_append_uleb(out, COUNTER(region->counter + (region->column > 0)));
        buffer_append_uleb(out, region->line - previous_line);
        buffer_append_uleb(out, region->column); /* From 0 to 0 means the whole line. */
        buffer_append_uleb(out, region->last_line - region->line);
        buffer_append_uleb(out, region->column ? region->column + 1 : 0);
        previous_line = region->line;
    }
}

static void encode_file_names(struct span path, struct buffer *out)
{
    struct buffer names = {0};

    buffer_append_uleb(&names, 0); /* The compiler's working folder is not known. */
    buffer_append_uleb(&names, path.size);
    buffer_append_span(&names, path);

    buffer_append_uleb(out, 2);
    buffer_append_uleb(out, names.size);
    buffer_append_uleb(out, 0); /* Not compressed. */
    buffer_append_span(out, buffer_span(&names));
    out->failed |= names.failed;
    buffer_free(&names);
}

int regions_add_mapping(struct profile *profile, const struct profile_record *record,
                        struct span path, struct span encoded)
{
    struct buffer names = {0}, file = {0}, function = {0};
    bool added;

    encode_file_names(path, &names);
    buffer_append(&file, (uint32_t[]){0, names.size, 0, COVMAP_VERSION}, 4 * sizeof(uint32_t));
    buffer_append_span(&file, buffer_span(&names));

    buffer_append(&function, &record->name_ref, sizeof(uint64_t));
    buffer_append(&function, &(uint32_t){encoded.size}, sizeof(uint32_t));
    buffer_append(&function, &record->hash, sizeof(uint64_t));
    buffer_append(&function, &(uint64_t){hash_md5(buffer_span(&names))}, sizeof(uint64_t));
    buffer_append_span(&function, encoded);

    added = !names.failed && !file.failed && !function.failed &&
            set_add(&profile->covmap, buffer_span(&file)) >= 0 &&
            set_add(&profile->covfun, buffer_span(&function)) >= 0;
    buffer_free(&names);
    buffer_free(&file);
    buffer_free(&function);
    return added ? 0 : -ENOMEM;
}
