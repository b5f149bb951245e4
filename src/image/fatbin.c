#include "image/fatbin.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/compress.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/memory.h"

#define FATBIN_MAGIC 0xba55ed50

struct file_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, options_offset, code_version, architecture, name_offset, name_size;
    uint64_t flags, reserved, full_size;
};

enum {
    KIND_PTX = 1,
    KIND_ELF = 2,
    FLAGS_64_BIT_LINUX = 0x11,
    FLAG_DEBUG = 0x2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_ARCHITECTURE_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000,
};

static int cut_short(struct fault *fault)
{
    return fault_set(fault, EINVAL, "its fat binary is damaged or cut short");
}

bool fatbin_matches(struct span bytes)
{
    return span_uint(bytes, 0, 4) == FATBIN_MAGIC;
}

int fatbin_open(struct span *bytes, struct fatbin *fatbin, struct fault *fault)
{
    struct file_header header;

    *fatbin = (struct fatbin){0};
    if (!fatbin_matches(*bytes) || !span_read(*bytes, 0, &header, sizeof(header)))
        return cut_short(fault);
    if (header.version != 1)
        return fault_set(fault, ENOTSUP, "its fat binary has the unknown version %u",
                         header.version);
    if (header.header_size < sizeof(header) ||
        !span_slice(*bytes, header.header_size, header.size, &fatbin->rest))
        return cut_short(fault);
    *bytes = span_skip(*bytes, header.header_size + header.size);
    return 0;
}

int fatbin_open_memory(const void *start, struct fatbin *fatbin, struct fault *fault)
{
    struct span claimed = span_of(start, UINT32_MAX);
    int error;

    if (!memory_readable(start, sizeof(struct file_header)))
        return cut_short(fault);
    error = fatbin_open(&claimed, fatbin, fault);
    fatbin->unchecked = true;
    return error;
}

int fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry, struct fault *fault)
{
    struct entry_header header;

    if (!fatbin->rest.size)
        return 0;
    *entry = (struct fatbin_entry){.unchecked = fatbin->unchecked};
    if ((fatbin->unchecked && !memory_readable(fatbin->rest.data, sizeof(header))) ||
        !span_read(fatbin->rest, 0, &header, sizeof(header)) ||
        header.header_size < sizeof(header) ||
        !span_slice(fatbin->rest, header.header_size, header.size, &entry->payload) ||
        header.packed_size > header.size)
        return cut_short(fault);
    entry->header = span_of(fatbin->rest.data, header.header_size);
    fatbin->rest = span_skip(fatbin->rest, header.header_size + header.size);

    entry->format = header.kind == KIND_PTX   ? IMAGE_PTX
                    : header.kind == KIND_ELF ? IMAGE_ELF
                                              : IMAGE_OTHER;
    entry->architecture = header.architecture;
    if (header.flags & (FLAG_ARCHITECTURE_SPECIFIC | FLAG_FAMILY_SPECIFIC))
        entry->variant = header.flags & FLAG_ARCHITECTURE_SPECIFIC ? 'a' : 'f';
    entry->flags = header.flags;
    entry->full_size = header.full_size;
    if (header.packed_size)
        entry->payload.size = header.packed_size;
    return 1;
}

uint64_t fatbin_fingerprint(struct fatbin fatbin)
{
    struct fatbin_entry first;

    if (fatbin_next(&fatbin, &first, &(struct fault){0}) <= 0 ||
        (first.unchecked && !memory_readable(first.payload.data, first.payload.size)))
        return 0;
    return hash_bytes(0, first.payload);
}

static bool runs_on(const struct fatbin_entry *entry, unsigned device)
{
    if (entry->variant == 'a')
        return entry->architecture == device;
    if (entry->variant == 'f' || entry->format == IMAGE_ELF)
        return entry->architecture <= device && entry->architecture / 10 == device / 10;
    return entry->architecture <= device;
}

static unsigned rank(const struct fatbin_entry *entry)
{
    return 3 * entry->architecture + (entry->variant == 'a' ? 2 : entry->variant == 'f');
}

int fatbin_best(struct fatbin fatbin, enum image_format format, unsigned device_architecture,
                struct fatbin_entry *best, struct fault *fault)
{
    struct fatbin_entry entry;
    int found = 0, status;

    while ((status = fatbin_next(&fatbin, &entry, fault)) > 0) {
        if (entry.format == format && runs_on(&entry, device_architecture) &&
            (!found || rank(&entry) > rank(best))) {
            *best = entry;
            found = 1;
        }
    }
    return status < 0 ? status : found;
}

int fatbin_extract(const struct fatbin_entry *entry, struct buffer *storage, struct image *image,
                   struct fault *fault)
{
    *image = (struct image){.format = entry->format, .triple = TRIPLE_NVPTX};
    snprintf(image->architecture, sizeof(image->architecture), "sm_%u%.1s", entry->architecture,
             &entry->variant);
    if (entry->payload.size > LIMIT_IMAGE_SIZE)
        return fault_set(fault, EFBIG, "an entry of its fat binary is past the limit of %u MiB",
                         (unsigned)(LIMIT_IMAGE_SIZE / MIB));
    if (entry->unchecked && !memory_readable(entry->payload.data, entry->payload.size))
        return cut_short(fault);

    if (entry->flags & (FLAG_LZ4 | FLAG_ZSTD)) {
        int error;

        buffer_truncate(storage, 0);
        error = decompress(entry->flags & FLAG_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_LZ4,
                           entry->payload, entry->full_size, storage, fault);
        if (error)
            return error;
        image->bytes = buffer_span(storage);
    } else {
        image->bytes = entry->payload;
    }
    if (entry->format == IMAGE_PTX && image->bytes.size)
        image->bytes = span_until_nul(image->bytes);
    return 0;
}

/* options_offset leads to the offset and size of the text. Both count from the entry's start. */
int fatbin_ptxas_options(const struct fatbin_entry *entry, struct span *options,
                         struct fault *fault)
{
    uint64_t at = span_uint(entry->header, offsetof(struct entry_header, options_offset), 4);

    *options = (struct span){0};
    if (entry->unchecked && !memory_readable(entry->header.data, entry->header.size))
        return cut_short(fault);
    if (at && !span_slice(entry->header, span_uint(entry->header, at, 4),
                          span_uint(entry->header, at + 4, 4), options))
        return cut_short(fault);
    return 0;
}

/* "9.0" is 0x90000. */
static uint32_t version_of(struct span text)
{
    const char *at = memmem(text.data, text.size, ".version", strlen(".version"));
    char *end = NULL;
    uint32_t major = at ? strtoul(at + strlen(".version"), &end, 10) : 0;

    return major << 16 | (end && *end == '.' ? strtoul(end + 1, NULL, 10) : 0);
}

void fatbin_wrap_ptx(struct span text, const struct image *target, struct span options,
                     struct buffer *out)
{
    const char *number = strchr(target->architecture, '_');
    uint32_t place[2] = {sizeof(struct entry_header) + sizeof(place), options.size};
    char *variant = NULL;
    struct entry_header entry = {
        .kind = KIND_PTX,
        .version = 0x101,
        .header_size = place[0] + align_up(options.size + 1, 8),
        .size = align_up(text.size + 1, 8),
        .options_offset = sizeof(entry),
        .code_version = version_of(text),
        .architecture = number ? strtoul(number + 1, &variant, 10) : 0,
        .flags = FLAGS_64_BIT_LINUX | (span_contains(options, "-g ") ? FLAG_DEBUG : 0),
    };
    struct file_header file = {FATBIN_MAGIC, 1, sizeof(file), entry.header_size + entry.size};

    if (variant && (*variant == 'a' || *variant == 'f'))
        entry.flags |= *variant == 'a' ? FLAG_ARCHITECTURE_SPECIFIC : FLAG_FAMILY_SPECIFIC;
    buffer_append(out, &file, sizeof(file));
    buffer_append(out, &entry, sizeof(entry));
    buffer_append(out, place, sizeof(place));
    buffer_append_span(out, options);
    buffer_append_zeros(out, entry.header_size - place[0] - options.size);
    buffer_append_span(out, text);
    buffer_append_zeros(out, entry.size - text.size);
}
