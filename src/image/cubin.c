#include "image/cubin.h"

#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "image/debug_frame.h"
#include "image/elf.h"

/* .nv.info is a list of {format, attribute, 16-bit value}. In one format, so many bytes follow. */
#define INFO_SECTION ".nv.info"
#define FORMAT_SIZED 4
enum {
    ATTRIBUTE_FRAME_SIZE = 0x11,
    ATTRIBUTE_STACK_SIZE = 0x12,
    ATTRIBUTE_REGISTER_BOUND = 0x1b,
    ATTRIBUTE_REGISTER_COUNT = 0x2f,
};

struct reader {
    struct elf_file file;
    int (*visit)(const struct cubin_function *function, void *context);
    void *context;
    struct span frames;                 /* .debug_frame */
    ARRAY(struct elf_symbol) functions; /* In order of section and address. */
};

/* The copy of a function that belongs to one kernel is named $KERNEL$FUNCTION. */
static int report(const struct reader *reader, struct cubin_function function)
{
    const char *second = function.name[0] == '$' ? strchr(function.name + 1, '$') : NULL;

    function.name = second ? second + 1 : function.name;
    return reader->visit(&function, reader->context);
}

/* The section is the module's, or with a name after a further dot, one function's. */
static int read_info(const struct reader *reader, const struct elf_section *info)
{
    const char *suffix = info->name + strlen(INFO_SECTION);
    struct span rest = info->bytes, header;
    int result = 0;

    while (!result && span_take(&rest, 4, &header)) {
        struct cubin_function function = {0};
        struct elf_symbol symbol;
        struct span value = {0};
        uint8_t attribute = header.data[1];

        if (header.data[0] == FORMAT_SIZED && !span_take(&rest, span_uint(header, 2, 2), &value))
            break;
        if (attribute == ATTRIBUTE_REGISTER_BOUND && *suffix == '.') {
            function.name = suffix + 1;
            function.register_bound = span_uint(header, 2, 2);
            function.register_bound_at =
                info->header.sh_offset + (header.data - info->bytes.data) + 2;
        } else if ((attribute == ATTRIBUTE_REGISTER_COUNT || attribute == ATTRIBUTE_FRAME_SIZE ||
                    attribute == ATTRIBUTE_STACK_SIZE) &&
                   value.size &&
                   elf_symbol_at(&reader->file, info->header.sh_link, span_uint(value, 0, 4),
                                 &symbol)) {
            function.name = symbol.name;
            if (attribute == ATTRIBUTE_STACK_SIZE)
                function.has_open_stack = span_uint(value, 4, 4) == UINT32_MAX;
            else
                *(attribute == ATTRIBUTE_FRAME_SIZE ? &function.frame : &function.registers) =
                    span_uint(value, 4, 4);
        }
        if (function.name)
            result = report(reader, function);
    }
    return result;
}

static int note_function(const struct elf_file *file, const struct elf_symbol *symbol,
                         void *context)
{
    struct reader *reader = context;

    (void)file;
    return ELF64_ST_TYPE(symbol->entry.st_info) != STT_FUNC ||
                   array_push(&reader->functions, *symbol)
               ? 0
               : -ENOMEM;
}

/*
 * .nv.info gives no frame for a recursive function that is compiled into its kernel. Its entry of
 * .debug_frame does, and is tied to the function by the relocation of its start address.
 */
static int read_frames(const struct reader *reader, const struct elf_section *relocations)
{
    bool has_addend = relocations->header.sh_type == SHT_RELA;
    struct elf_section rest = *relocations;
    struct elf_relocation found;
    int result = 0;

    while (!result && elf_take_relocation(&reader->file, &rest, &found)) {
        unsigned frame = debug_frame_size(reader->frames, found.offset);
        const struct elf_symbol *function;
        struct elf_symbol start = found.symbol;

        if (!frame)
            continue;
        start.entry.st_value +=
            has_addend ? found.addend : span_uint(reader->frames, found.offset, 8);
        function = bsearch(&start, reader->functions.items, reader->functions.count, sizeof(start),
                           elf_compare_addresses);
        if (function)
            result = report(reader, (struct cubin_function){function->name, .frame = frame});
    }
    return result;
}

int cubin_each_function(struct span cubin,
                        int (*visit)(const struct cubin_function *function, void *context),
                        void *context, struct fault *fault)
{
    struct reader reader = {.visit = visit, .context = context};
    struct elf_section section;
    int result = elf_open(&reader.file, cubin, fault);

    if (!result && elf_find_section(&reader.file, ".debug_frame", &section)) {
        reader.frames = section.bytes;
        result = elf_each_symbol(&reader.file, note_function, &reader);
    }
    if (reader.functions.count)
        qsort(reader.functions.items, reader.functions.count, sizeof(struct elf_symbol),
              elf_compare_addresses);
    for (size_t i = 1; !result && i < reader.file.section_count; i++) {
        struct span name;

        if (elf_section_at(&reader.file, i, &section, &(struct fault){0}))
            continue;
        name = span_of_string(section.name);
        if (span_starts_with(name, INFO_SECTION))
            result = read_info(&reader, &section);
        else if (reader.functions.count &&
                 (span_is(name, ".rela.debug_frame") || span_is(name, ".rel.debug_frame")))
            result = read_frames(&reader, &section);
    }
    elf_close(&reader.file);
    free(reader.functions.items);
    return result;
}

/* It moved up a byte with CUDA 13's ABI. */
unsigned cubin_architecture(struct span cubin)
{
    return span_uint(cubin,
                     offsetof(Elf64_Ehdr, e_flags) + (span_uint(cubin, EI_ABIVERSION, 1) >= 8), 1);
}
