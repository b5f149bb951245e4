/* Section tables, units and plans, read from a device whose memory is the input, an ELF file. */
#include <errno.h>

#include "core/read.h"
#include "image/elf.h"
#include "tests/fuzz/fuzz.h"

/* A cubin's symbols have no addresses, so a symbol's place in the file stands for one. */
#define IN_FILE (UINT64_C(1) << 40)

struct search {
    const char *name;
    struct extent *extent;
};

static int match(const struct elf_file *file, const struct elf_symbol *symbol, void *context)
{
    struct search *search = context;
    struct span bytes;

    if (strcmp(symbol->name, search->name) != 0)
        return 0;
    *search->extent = (struct extent){0, symbol->entry.st_size};
    if (elf_symbol_bytes(file, symbol, &bytes) && bytes.size)
        search->extent->address = IN_FILE + (bytes.data - file->bytes.data);
    return 1;
}

static int find(const struct device *device, const char *symbol, struct extent *extent,
                struct fault *fault)
{
    (void)fault;
    return elf_each_symbol(device->context, match, &(struct search){symbol, extent}) > 0 ? 0
                                                                                         : -ENOENT;
}

static int copy(const struct device *device, void *to, struct extent from, struct fault *fault)
{
    const struct elf_file *file = device->context;
    struct elf_section section;

    if (!from.address && from.size < 1 << 20) {
        memset(to, 1, from.size);
        return 0;
    }
    if (span_read(file->bytes, from.address - IN_FILE, to, from.size))
        return 0;
    for (size_t i = 0; i < file->section_count; i++)
        if (!elf_section_at(file, i, &section, fault) &&
            span_read(section.bytes, from.address - section.header.sh_addr, to, from.size))
            return 0;
    return -EIO;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image image = {.format = IMAGE_ELF, .bytes = span_of(data, size)};
    struct reading reading = {0};
    struct survey survey = {0};
    struct profile total = {0};
    struct fault fault = {0};
    struct elf_file file;

    if (elf_open(&file, image.bytes, &fault))
        return 0;
    if (!survey_add(&survey, &image, &fault) &&
        !read_image(&reading, &survey, &(struct device){find, copy, .context = &file}, &fault))
        for (size_t i = 0; i < reading.parts.count; i++)
            profile_add(&total, &reading.parts.items[i].profile);
    profile_free(&total);
    reading_free(&reading);
    survey_free(&survey);
    elf_close(&file);
    return 0;
}
