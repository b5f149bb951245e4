#include "image/walk.h"

#include <ar.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "image/elf.h"
#include "image/fatbin.h"
#include "image/host_file.h"
#include "image/identify.h"
#include "image/offload.h"

/* An archive of objects that hold containers of fat binaries is as deep as real files go. */
#define DEEPEST_NESTING 6

struct walk {
    image_visit visit;
    void *context;
    struct fault *fault;
    int depth;
};

static int walk_any(struct walk *walk, struct span bytes);

static int visit_problem(struct walk *walk, struct image image, struct fault *fault, int error)
{
    image.bytes = (struct span){0};
    image.problem = fault_text(fault, error);
    return walk->visit(&image, walk->context);
}

static int walk_fatbin(struct walk *walk, struct span *bytes)
{
    struct buffer storage = {0};
    struct fatbin_entry entry;
    struct fault fault = {0};
    struct fatbin fatbin;
    int result = 0, status = fatbin_open(bytes, &fatbin, &fault);

    while (status >= 0 && !result && (status = fatbin_next(&fatbin, &entry, &fault)) > 0) {
        struct image image;
        int error = fatbin_extract(&entry, &storage, &image, &fault);

        result =
            error ? visit_problem(walk, image, &fault, error) : walk->visit(&image, walk->context);
    }
    buffer_free(&storage);
    if (status >= 0)
        return result;
    *bytes = (struct span){0};
    return visit_problem(walk, (struct image){.format = IMAGE_OTHER, .triple = TRIPLE_NVPTX},
                         &fault, status);
}

static int visit_entry(struct walk *walk, const struct offload_entry *entry)
{
    struct image image;

    if (fatbin_matches(entry->bytes))
        return walk_any(walk, entry->bytes);
    offload_describe(entry, &image);
    return walk->visit(&image, walk->context);
}

static int walk_offload(struct walk *walk, struct span *bytes)
{
    struct offload offload = {0};
    struct fault fault = {0};
    int result = 0, error = offload_read(bytes, &offload, &fault);

    for (size_t i = 0; !result && i < offload.entries.count; i++)
        result = visit_entry(walk, &offload.entries.items[i]);
    offload_free(&offload);
    if (result || !error)
        return result;
    *bytes = (struct span){0};
    return visit_problem(walk, (struct image){.format = IMAGE_OTHER, .triple = "unknown"}, &fault,
                         error);
}

/* The linker joins one container for each object, with padding between them. */
static int walk_containers(struct walk *walk, struct span bytes,
                           int (*walk_one)(struct walk *walk, struct span *bytes))
{
    int result = 0;

    while (bytes.size && !result) {
        if (bytes.data[0])
            result = walk_one(walk, &bytes);
        else
            bytes = span_skip(bytes, 1);
    }
    return result;
}

static int walk_host_file(struct walk *walk, struct span bytes)
{
    struct elf_file file;
    int result = elf_open(&file, bytes, walk->fault);

    for (size_t i = 1; !result && i < file.section_count; i++) {
        struct offload_entry entry;
        struct elf_section section;

        result = elf_section_at(&file, i, &section, walk->fault);
        if (!result && host_section_holds_images(section.name) &&
            (result = walk_any(walk, section.bytes)) == -ENOEXEC)
            result = 0;
        if (!result && offload_in_section(section.name, section.bytes, &entry))
            result = visit_entry(walk, &entry);
    }
    elf_close(&file);
    return result;
}

static int walk_archive(struct walk *walk, struct span bytes)
{
    struct ar_hdr header;
    struct span member;
    int result = 0;

    bytes = span_skip(bytes, SARMAG);
    while (!result && span_read(bytes, 0, &header, sizeof(header))) {
        char digits[sizeof(header.ar_size) + 1] = "";

        memcpy(digits, header.ar_size, sizeof(header.ar_size));
        if (!span_slice(bytes, sizeof(header), strtoull(digits, NULL, 10), &member))
            return fault_set(walk->fault, EINVAL, "the archive is cut short");
        if (span_starts_with(member, ELFMAG))
            result = walk_any(walk, member);
        bytes = span_skip(bytes, sizeof(header) + align_up(member.size, 2));
    }
    return result;
}

static int walk_any(struct walk *outer, struct span bytes)
{
    struct walk walk = *outer;
    struct image image;

    if (++walk.depth > DEEPEST_NESTING)
        return fault_set(walk.fault, EINVAL, "its containers are nested too deeply");
    if (fatbin_matches(bytes))
        return walk_containers(&walk, bytes, walk_fatbin);
    if (offload_matches(bytes))
        return walk_containers(&walk, bytes, walk_offload);
    if (span_starts_with(bytes, ARMAG))
        return walk_archive(&walk, bytes);
    if (image_identify(bytes, &image))
        return walk.visit(&image, walk.context);
    if (span_starts_with(bytes, ELFMAG))
        return walk_host_file(&walk, bytes);
    return fault_set(walk.fault, ENOEXEC,
                     "it is not an ELF file, an archive, a container of device images or PTX");
}

int image_walk(struct span file, image_visit visit, void *context, struct fault *fault)
{
    return walk_any(&(struct walk){visit, context, fault, 0}, file);
}
