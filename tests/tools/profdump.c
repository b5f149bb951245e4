/*
 * Prints .profraw files for machines without LLVM, sharing nothing with src/profile. For each
 * profile it prints "# version N ir|frontend", then a line for each record, in the file's order:
 *
 *     NAME HASH COUNT... [bitmap HEX] [uniform COUNT...]
 *
 * A file that is torn, or that has a record without a name, is an error.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/set.h"

struct part {
    struct span bytes;
    uint64_t delta;
};

static const char *path;

static struct span take(struct span *rest, uint64_t size)
{
    struct span part;

    if (!span_take(rest, size, &part))
        errx(1, "%s is cut short", path);
    return part;
}

static uint64_t take_number(struct span *rest, size_t size)
{
    return span_uint(take(rest, size), 0, size);
}

static void read_names(struct span section, struct set *refs, struct set *names)
{
    uint64_t size, packed;

    while (span_take_uleb(&section, &size) && span_take_uleb(&section, &packed)) {
        struct span blob = take(&section, packed ?: size);
        char *text = calloc(1, size + 1), *rest = text, *name;
        uLongf room = size;

        if (!text || (packed && uncompress((Bytef *)text, &room, blob.data, packed) != Z_OK))
            errx(1, "%s has damaged names", path);
        if (!packed)
            span_read(blob, 0, text, size);
        while ((name = strsep(&rest, "\1"))) {
            uint64_t ref = hash_md5(span_of_string(name));

            if (set_add(refs, span_of(&ref, 8)) != set_add(names, span_of_string(name)))
                errx(1, "%s has names that collide", path);
        }
        free(text);
    }
}

/* Pointers are relative to their record, which lies `position` bytes into the records. */
static struct span follow(struct part part, uint64_t pointer, size_t position, uint64_t size)
{
    struct span found;

    if (!span_slice(part.bytes, pointer + position - part.delta, size, &found))
        errx(1, "%s has a record that points outside its section", path);
    return found;
}

static void print_counts(struct span counts)
{
    while (counts.size)
        printf(" %" PRIu64, take_number(&counts, 8));
}

static void dump_profile(struct span *rest)
{
    uint64_t magic = take_number(rest, 8), version = take_number(rest, 8), sizes[11] = {0};
    struct part counters = {0}, bitmap = {0}, uniform = {0};
    bool eleven = (uint32_t)version == 11;
    size_t record_size = eleven ? 72 : 64;
    struct set refs = {0}, names = {0};
    struct span records;

    if (magic != UINT64_C(0xff6c70726f667281) || ((uint32_t)version != 10 && !eleven))
        errx(1, "%s is not a raw profile of version 10 or 11", path);
    printf("# version %" PRIu32 " %s\n", (uint32_t)version, version >> 56 & 1 ? "ir" : "frontend");
    for (int i = 0; i < (eleven ? 10 : 7); i++)
        sizes[i] = take_number(rest, 8);
    uniform.delta = sizes[9];
    sizes[10] = take_number(rest, 8);
    counters.delta = take_number(rest, 8);
    bitmap.delta = take_number(rest, 8);
    take(rest, 4 * 8 + sizes[0]);
    records = take(rest, sizes[1] * record_size);
    take(rest, sizes[2]);
    counters.bytes = take(rest, sizes[3] * 8);
    take(rest, sizes[4]);
    bitmap.bytes = take(rest, sizes[5]);
    take(rest, sizes[6]);
    uniform.bytes = take(rest, sizes[7] * 8);
    take(rest, sizes[8]);
    read_names(take(rest, sizes[10]), &refs, &names);
    take(rest, -sizes[10] % 8);

    for (size_t at = 0; records.size; at += record_size) {
        struct span record = take(&records, record_size), tail = span_skip(record, eleven ? 8 : 0);
        uint64_t size = span_uint(tail, 48, 4) * 8, bitmap_size = span_uint(tail, 60, 4);
        long name = set_find(&refs, span_of(record.data, 8));

        if (name < 0 || !size)
            errx(1, "%s has a record without a name or counters", path);
        printf("%s %016" PRIx64, set_string(&names, name), span_uint(record, 8, 8));
        print_counts(follow(counters, span_uint(record, 16, 8), at, size));
        if (bitmap_size) {
            struct span bits = follow(bitmap, span_uint(tail, 24, 8), at, bitmap_size);

            printf(" bitmap ");
            while (bits.size)
                printf("%02" PRIx64, take_number(&bits, 1));
        }
        if (uniform.bytes.size) {
            printf(" uniform");
            print_counts(follow(uniform, span_uint(record, 24, 8), at, size));
        }
        putchar('\n');
        if (span_uint(tail, 52, 6))
            take(rest, span_uint(*rest, 0, 4) ?: UINT64_MAX);
    }
    set_free(&refs);
    set_free(&names);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: profdump FILE...");
    for (int i = 1; i < argc; i++) {
        struct buffer file = {0};
        struct span rest;

        path = argv[i];
        if (file_read(path, &file))
            errx(1, "cannot read %s", path);
        rest = buffer_span(&file);
        do
            dump_profile(&rest);
        while (rest.size);
        buffer_free(&file);
    }
    return 0;
}
