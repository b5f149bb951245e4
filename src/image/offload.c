#include "image/offload.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/compress.h"
#include "image/identify.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define BINARY_MAGIC "\x10\xff\x10\xad"

struct bundle_entry {
    uint64_t offset, size, id_size;
};

struct binary_header {
    uint32_t magic, version;
    uint64_t size, entries_offset;
    uint64_t entry_count; /* In version 1, the size of the only entry. */
};

struct binary_entry {
    uint16_t image_kind, offload_kind;
    uint32_t flags;
    uint64_t strings_offset, string_count, image_offset, image_size;
};

/* The strings that matter come first, and a hostile count must not cost quadratic time. */
#define MOST_STRINGS 64

bool offload_matches(struct span bytes)
{
    return span_starts_with(bytes, BUNDLE_MAGIC) || span_starts_with(bytes, COMPRESSED_MAGIC) ||
           span_starts_with(bytes, BINARY_MAGIC);
}

/* Names are printed, so only what real ones hold is kept. */
static void copy_name(char name[64], struct span text)
{
    size_t size = 0;

    for (; size < text.size && size < 63 && text.data[size] > ' ' && text.data[size] < 0x7f; size++)
        name[size] = (char)text.data[size];
    name[size] = '\0';
}

static struct span take_field(struct span *rest)
{
    const uint8_t *dash = rest->size ? memchr(rest->data, '-', rest->size) : NULL;
    struct span field = span_of(rest->data, dash ? (size_t)(dash - rest->data) : rest->size);

    *rest = span_skip(*rest, field.size + 1);
    return field;
}

/* Takes apart hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-. False if it stands for the host. */
static bool parse_id(struct span id, struct offload_entry *entry)
{
    struct span kind = take_field(&id), triple = id;

    triple.size = take_field(&id).size;
    for (int i = 0; i < 2 && id.size; i++)
        triple.size += 1 + take_field(&id).size;
    /* The triple's fourth field may be empty, and old bundlers leave it out. */
    if (id.size && !span_starts_with(id, "gfx") && !span_starts_with(id, "sm_")) {
        struct span environment = take_field(&id);

        triple.size += environment.size ? 1 + environment.size : 0;
    }
    copy_name(entry->triple, triple);
    copy_name(entry->architecture, id);
    return !span_is(kind, "host");
}

bool offload_in_section(const char *name, struct span bytes, struct offload_entry *entry)
{
    struct span id = span_of_string(name);

    entry->bytes = bytes;
    return span_starts_with(id, BUNDLE_MAGIC) &&
           parse_id(span_skip(id, strlen(BUNDLE_MAGIC)), entry);
}

static int read_bundle(struct span *bytes, struct offload *offload, struct fault *fault)
{
    struct span rest = span_skip(*bytes, strlen(BUNDLE_MAGIC)), field;
    uint64_t count = span_uint(rest, 0, 8), end = 0;

    if (!span_take(&rest, sizeof(count), &field))
        return fault_set(fault, EINVAL, "its offload bundle is cut short");
    for (uint64_t i = 0; i < count; i++) {
        struct offload_entry entry;
        struct bundle_entry header;

        if (!span_read(rest, 0, &header, sizeof(header)) ||
            !span_take(&rest, sizeof(header), &field) ||
            !span_take(&rest, header.id_size, &field) ||
            !span_slice(*bytes, header.offset, header.size, &entry.bytes))
            return fault_set(fault, EINVAL, "its offload bundle is cut short");
        if (header.offset + header.size > end)
            end = header.offset + header.size;
        if (parse_id(field, &entry) && header.size && !array_push(&offload->entries, entry))
            return -ENOMEM;
    }
    *bytes = end > bytes->size - rest.size ? span_skip(*bytes, end) : rest;
    return 0;
}

/* Version 1 does not say where it ends: at the next one, or with the section. */
static uint64_t guess_compressed_size(struct span bytes)
{
    static const char next[] = COMPRESSED_MAGIC "\1";
    const uint8_t *found = memmem(bytes.data + 1, bytes.size - 1, next, sizeof(next));

    return found ? (size_t)(found - bytes.data) : bytes.size;
}

/* The magic, version and method; from version 2 the total size; the full size; a hash. */
static int read_compressed(struct span *bytes, struct offload *offload, struct fault *fault)
{
    unsigned version = span_uint(*bytes, 4, 2), method = span_uint(*bytes, 6, 2);
    size_t width = version == 3 ? 8 : 4, full_size_at = version == 1 ? 8 : 8 + width;
    size_t header_size = full_size_at + width + 8;
    struct span whole, plain;
    int error;

    if (version < 1 || version > 3 || method > 1)
        return fault_set(fault, ENOTSUP,
                         "its compressed offload bundle has version %u and method %u, which this "
                         "gpuprof does not know",
                         version, method);
    if (!span_take(bytes,
                   version == 1 ? guess_compressed_size(*bytes) : span_uint(*bytes, 8, width),
                   &whole) ||
        whole.size < header_size)
        return fault_set(fault, EINVAL, "its compressed offload bundle is cut short");
    error = decompress(method ? COMPRESSION_ZSTD : COMPRESSION_ZLIB, span_skip(whole, header_size),
                       span_uint(whole, full_size_at, width), &offload->storage, fault);
    if (error)
        return error;
    plain = buffer_span(&offload->storage);
    if (!span_starts_with(plain, BUNDLE_MAGIC))
        return fault_set(fault, EINVAL, "its compressed data is no offload bundle");
    return read_bundle(&plain, offload, fault);
}

/* A string is the offsets of a key and a value, and from version 2 the value's size. */
static void read_strings(struct span binary, uint32_t version, const struct binary_entry *header,
                         struct offload_entry *entry)
{
    struct span rest = span_skip(binary, header->strings_offset), string;

    for (uint64_t i = 0; i < header->string_count && i < MOST_STRINGS &&
                         span_take(&rest, version == 1 ? 16 : 24, &string);
         i++) {
        struct span value = span_skip(binary, span_uint(string, 8, 8));
        char key[64];

        copy_name(key, span_skip(binary, span_uint(string, 0, 8)));
        if (version > 1)
            span_slice(value, 0, span_uint(string, 16, 8), &value);
        if (strcmp(key, "triple") == 0)
            copy_name(entry->triple, value);
        else if (strcmp(key, "arch") == 0)
            copy_name(entry->architecture, value);
    }
}

static int read_binary(struct span *bytes, struct offload *offload, struct fault *fault)
{
    struct binary_header header;
    struct span binary, entries;

    if (!span_read(*bytes, 0, &header, sizeof(header)) || header.size < sizeof(header) ||
        !span_take(bytes, header.size, &binary))
        return fault_set(fault, EINVAL, "its offload binary is cut short");
    if (header.version != 1 && header.version != 2)
        return fault_set(fault, ENOTSUP,
                         "its offload binary has version %u, which this gpuprof does not know",
                         header.version);
    entries = span_skip(binary, header.entries_offset);
    for (uint64_t i = 0; i < (header.version == 1 ? 1 : header.entry_count); i++) {
        struct offload_entry entry = {0};
        struct binary_entry found;

        if (!span_read(entries, i * sizeof(found), &found, sizeof(found)) ||
            !span_slice(binary, found.image_offset, found.image_size, &entry.bytes))
            return fault_set(fault, EINVAL, "its offload binary is cut short");
        read_strings(binary, header.version, &found, &entry);
        if (entry.bytes.size && !array_push(&offload->entries, entry))
            return -ENOMEM;
    }
    return 0;
}

int offload_read(struct span *bytes, struct offload *offload, struct fault *fault)
{
    if (span_starts_with(*bytes, BUNDLE_MAGIC))
        return read_bundle(bytes, offload, fault);
    if (span_starts_with(*bytes, COMPRESSED_MAGIC))
        return read_compressed(bytes, offload, fault);
    if (span_starts_with(*bytes, BINARY_MAGIC))
        return read_binary(bytes, offload, fault);
    return fault_set(fault, EINVAL, "it holds something other than offload containers");
}

void offload_free(struct offload *offload)
{
    free(offload->entries.items);
    buffer_free(&offload->storage);
    *offload = (struct offload){0};
}

void offload_describe(const struct offload_entry *entry, struct image *image)
{
    /* Bitcode may hold PTX as inline assembly. */
    if (span_starts_with(entry->bytes, "BC\xc0\xde") || !image_identify(entry->bytes, image))
        *image = (struct image){
            .format = span_starts_with(entry->bytes, ELFMAG) ? IMAGE_ELF : IMAGE_OTHER,
            .triple = entry->triple,
            .bytes = entry->bytes,
        };
    if (entry->architecture[0])
        snprintf(image->architecture, sizeof(image->architecture), "%s", entry->architecture);
}
