#include "image/amdgpu_needs.h"

#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "image/elf.h"

/* Code objects before version 5 have no flag for an open stack, and are given this much. */
#define ASSUMED_STACK 16384

#define SIMD_UNITS 4

/* The first whose name starts a processor's is its family. */
static const struct family {
    const char *name;
    unsigned most_waves;
    unsigned registers, granule; /* Vector registers, for waves of 64. Twice that for 32. */
    unsigned shared_kib;         /* For the four SIMD units that share it. */
    bool scalars_are_scarce;
} families[] = {
    {"gfx90a", 8, 512, 8, 64, true},      {"gfx94", 8, 512, 8, 64, true},
    {"gfx9-4", 8, 512, 8, 64, true},      {"gfx95", 8, 512, 8, 160, true},
    {"gfx9", 10, 256, 4, 64, true},       {"gfx8", 10, 256, 4, 64, true},
    {"gfx7", 10, 256, 4, 64, true},       {"gfx6", 10, 256, 4, 64, true},
    {"gfx101", 20, 512, 4, 128, false},   {"gfx10-1", 20, 512, 4, 128, false},
    {"gfx1100", 16, 768, 12, 128, false}, {"gfx1101", 16, 768, 12, 128, false},
    {"gfx1151", 16, 768, 12, 128, false}, {"gfx120", 16, 768, 12, 128, false},
    {"gfx12-g", 16, 768, 12, 128, false}, {"gfx125", 16, 512, 8, 320, false},
    {"", 16, 512, 8, 128, false},
};

struct kernel {
    struct span name;
    uint64_t shared, block_size, stack, scalars, vectors, wave_size;
    bool has_dynamic_stack;
};

static unsigned least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t divide_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit;
}

static void count_waves(const struct family *family, const struct kernel *kernel,
                        struct amdgpu_function *function)
{
    unsigned scale = kernel->wave_size == 32 ? 2 : 1, waves = family->most_waves;
    uint64_t granule = (uint64_t)family->granule * scale;

    if (kernel->shared)
        waves = least(waves, divide_up(family->shared_kib * UINT64_C(1024) / kernel->shared *
                                           divide_up(kernel->block_size, 64 / scale),
                                       SIMD_UNITS));
    function->most_waves = waves ? waves : 1;
    if (kernel->vectors)
        waves = least(waves, (uint64_t)family->registers * scale /
                                 (divide_up(kernel->vectors, granule) * granule));
    if (family->scalars_are_scarce && kernel->scalars > 80)
        waves = least(waves, kernel->scalars <= 88 ? 9 : kernel->scalars <= 100 ? 8 : 7);
    function->waves = waves ? waves : 1;
}

/*
 * The metadata is MessagePack with sorted keys, and no key of a kernel's arguments is among ours.
 * So the next `key` belongs to the same kernel as the one before. This steps to its value.
 */
static bool find_key(struct span *rest, const char *key)
{
    uint8_t encoded[32] = {0xa0 | strlen(key)};
    const uint8_t *found;

    memcpy(encoded + 1, key, strlen(key) + 1);
    found = rest->size ? memmem(rest->data, rest->size, encoded, strlen(key) + 1) : NULL;
    if (found)
        *rest = span_skip(*rest, found - rest->data + strlen(key) + 1);
    return found;
}

static uint64_t take_big_endian(struct span *rest, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | span_uint(*rest, i, 1);
    *rest = span_skip(*rest, size);
    return value;
}

static bool read_number(struct span *rest, const char *key, uint64_t *value)
{
    if (!find_key(rest, key))
        return false;
    *value = take_big_endian(rest, 1);
    if (*value >= 0xcc && *value <= 0xce)
        *value = take_big_endian(rest, 1U << (*value - 0xcc));
    return true;
}

static bool read_symbol(struct span *rest, struct span *name)
{
    uint64_t size;

    if (!read_number(rest, ".symbol", &size))
        return false;
    size = size >= 0xd9 && size <= 0xdb ? take_big_endian(rest, 1U << (size - 0xd9)) : size & 0x1f;
    if (!span_take(rest, size, name) || !span_ends_with(*name, ".kd"))
        return false;
    name->size -= strlen(".kd");
    return true;
}

static bool read_kernel(struct span *rest, struct kernel *kernel)
{
    struct span flags;

    if (!read_number(rest, ".group_segment_fixed_size", &kernel->shared) ||
        !read_number(rest, ".max_flat_workgroup_size", &kernel->block_size) ||
        !read_number(rest, ".private_segment_fixed_size", &kernel->stack) ||
        !read_number(rest, ".sgpr_count", &kernel->scalars) || !read_symbol(rest, &kernel->name))
        return false;
    flags = *rest;
    if (!read_number(rest, ".vgpr_count", &kernel->vectors))
        return false;
    flags.size -= rest->size;
    kernel->has_dynamic_stack = span_contains(flags, ".uses_dynamic_stack\xc3");
    return read_number(rest, ".wavefront_size", &kernel->wave_size);
}

struct reader {
    struct elf_file file;
    int (*visit)(const struct amdgpu_function *function, void *context);
    void *context;
    const struct family *family;
    ARRAY(struct elf_symbol) functions; /* In order of address, in an object first of section. */
};

static int read_kernels(const struct reader *reader, struct span notes)
{
    struct kernel kernel;
    int result = 0;

    while (!result && read_kernel(&notes, &kernel)) {
        struct amdgpu_function function = {
            .name = kernel.name,
            .has_open_stack = kernel.has_dynamic_stack || kernel.stack >= ASSUMED_STACK,
        };

        count_waves(reader->family, &kernel, &function);
        result = reader->visit(&function, reader->context);
    }
    return result;
}

static int note_function(const struct elf_file *file, const struct elf_symbol *symbol,
                         void *context)
{
    struct reader *reader = context;
    struct elf_symbol function = *symbol;

    if (file->header.e_type != ET_REL)
        function.entry.st_shndx = 0;
    return ELF64_ST_TYPE(symbol->entry.st_info) != STT_FUNC ||
                   span_starts_with(span_of_string(symbol->name), ".L") ||
                   array_push(&reader->functions, function)
               ? 0
               : -ENOMEM;
}

/* In an object, each entry's address is left to a relocation, and these come in the same order. */
static int read_frames(const struct reader *reader, const struct elf_section *sizes,
                       const struct elf_section *relocations)
{
    struct span rest = sizes->bytes, address;
    uint64_t frame;
    int result = 0;

    for (size_t at = 0; !result && span_take(&rest, 8, &address) && span_take_uleb(&rest, &frame);
         at += sizeof(Elf64_Rela)) {
        struct elf_symbol start = {.entry.st_value = span_uint(address, 0, 8)};
        const struct elf_symbol *function;
        Elf64_Rela relocation;

        if (relocations && span_read(relocations->bytes, at, &relocation, sizeof(relocation)) &&
            elf_symbol_at(&reader->file, relocations->header.sh_link,
                          ELF64_R_SYM(relocation.r_info), &start))
            start.entry.st_value += relocation.r_addend;
        function = bsearch(&start, reader->functions.items, reader->functions.count, sizeof(start),
                           elf_compare_addresses);
        if (function)
            result = reader->visit(
                &(struct amdgpu_function){span_of_string(function->name), .frame = frame},
                reader->context);
    }
    return result;
}

static int read_section(const struct reader *reader, const struct elf_section *section,
                        struct fault *fault)
{
    struct elf_section sizes;
    int error;

    if (section->header.sh_type == SHT_NOTE)
        return read_kernels(reader, section->bytes);
    if (!reader->functions.count)
        return 0;
    if (reader->file.header.e_type != ET_REL)
        return strcmp(section->name, ".stack_sizes") ? 0 : read_frames(reader, section, NULL);
    if (strcmp(section->name, ".rela.stack_sizes") != 0)
        return 0;
    error = elf_section_at(&reader->file, section->header.sh_info, &sizes, fault);
    return error ? error : read_frames(reader, &sizes, section);
}

int amdgpu_each_function(struct span code_object, const char *processor,
                         int (*visit)(const struct amdgpu_function *function, void *context),
                         void *context, struct fault *fault)
{
    struct reader reader = {.visit = visit, .context = context, .family = families};
    int result = elf_open(&reader.file, code_object, fault);

    while (!span_starts_with(span_of_string(processor), reader.family->name))
        reader.family++;
    if (!result)
        result = elf_each_symbol(&reader.file, note_function, &reader);
    if (reader.functions.count)
        qsort(reader.functions.items, reader.functions.count, sizeof(struct elf_symbol),
              elf_compare_addresses);
    for (size_t i = 1; !result && i < reader.file.section_count; i++) {
        struct elf_section section;

        result = elf_section_at(&reader.file, i, &section, fault);
        if (!result)
            result = read_section(&reader, &section, fault);
    }
    elf_close(&reader.file);
    free(reader.functions.items);
    return result;
}
