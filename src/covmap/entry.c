#include "covmap/entry.h"

#include <errno.h>

#include "covmap/file_list.h"

#define COVFUN_HEADER_SIZE 28

struct mapping_entry mapping_entry_decode(struct span bytes)
{
    return (struct mapping_entry){span_uint(bytes, 0, 8), span_uint(bytes, 12, 8),
                                  span_uint(bytes, 20, 8), span_skip(bytes, COVFUN_HEADER_SIZE)};
}

void mapping_entry_encode(const struct mapping_entry *entry, struct buffer *out)
{
    buffer_append(out, &entry->name_ref, 8);
    buffer_append(out, &(uint32_t){entry->map.size}, 4);
    buffer_append(out, &entry->hash, 8);
    buffer_append(out, &entry->files_ref, 8);
    buffer_append_span(out, entry->map);
}

/* A section is a series of 8-aligned entries: a header that holds a size, then that many bytes. */
static int split(struct span section, size_t header_size, size_t size_at, struct set *entries,
                 struct fault *fault)
{
    while (section.size) {
        uint64_t size = header_size + span_uint(section, size_at, 4);
        struct span entry;

        if (!span_slice(section, 0, size, &entry))
            return fault_set(fault, EINVAL, "its coverage mapping is cut short");
        if (set_add(entries, entry) < 0)
            return -ENOMEM;
        section = span_skip(section, align_up(size, 8));
    }
    return 0;
}

int covfun_split(struct span section, struct set *entries, struct fault *fault)
{
    return split(section, COVFUN_HEADER_SIZE, 8, entries, fault);
}

int covmap_split(struct span section, struct set *entries, struct fault *fault)
{
    return split(section, COVMAP_HEADER_SIZE, 4, entries, fault);
}
