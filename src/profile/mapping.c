#include "profile/mapping.h"

#include <elf.h>
#include <errno.h>

#include "covmap/entry.h"
#include "profile/names.h"

enum {
    SECTION_COVMAP = 1,
    SECTION_COVFUN,
    SECTION_NAMES,
    SECTION_STRINGS,
    SECTION_COUNT,
};

int mapping_add(struct profile *profile, struct span covmap, struct span covfun,
                struct fault *fault)
{
    int error = covmap_split(covmap, &profile->covmap, fault);

    return error ? error : covfun_split(covfun, &profile->covfun, fault);
}

int mapping_write_object(const struct profile *profile, struct buffer *out)
{
    const struct {
        const char *name;
        const struct set *entries;
        size_t alignment;
    } parts[SECTION_COUNT] = {
        [SECTION_COVMAP] = {MAPPING_COVMAP_SECTION, &profile->covmap, 8},
        [SECTION_COVFUN] = {MAPPING_COVFUN_SECTION, &profile->covfun, 8},
        [SECTION_NAMES] = {MAPPING_NAMES_SECTION, &profile->names, 1},
        [SECTION_STRINGS] = {".shstrtab", NULL, 1},
    };
    /* llvm-cov wants a machine that it knows; which one does not matter. */
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_STRINGS,
    };
    Elf64_Shdr sections[SECTION_COUNT] = {0};
    struct buffer strings = {0};

    buffer_append(out, &header, sizeof(header));
    buffer_append_zeros(out, sizeof(sections));
    buffer_append_zeros(&strings, 1);
    for (int i = 1; i < SECTION_COUNT; i++) {
        sections[i].sh_name = strings.size;
        sections[i].sh_type = parts[i].entries ? SHT_PROGBITS : SHT_STRTAB;
        sections[i].sh_offset = out->size;
        sections[i].sh_addralign = parts[i].alignment;
        buffer_append(&strings, parts[i].name, strlen(parts[i].name) + 1);
        for (size_t j = 0; parts[i].entries && j < parts[i].entries->members.count; j++) {
            buffer_append_span(out, parts[i].entries->members.items[j]);
            buffer_align(out, parts[i].alignment);
        }
        if (i == SECTION_STRINGS)
            buffer_append_span(out, buffer_span(&strings));
        sections[i].sh_size = out->size - sections[i].sh_offset;
    }
    out->failed |= strings.failed;
    if (!out->failed)
        memcpy(out->data + header.e_shoff, sections, sizeof(sections));
    buffer_free(&strings);
    return buffer_status(out);
}

/* This runs under a file lock, where opening libelf is not safe; our own layout is fixed. */
int mapping_read_object(struct span object, struct profile *profile, struct fault *fault)
{
    struct span parts[SECTION_COUNT];
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Ehdr header;
    int error;

    if (!span_starts_with(object, ELFMAG) || !span_read(object, 0, &header, sizeof(header)) ||
        header.e_shnum != SECTION_COUNT ||
        !span_read(object, header.e_shoff, sections, sizeof(sections)))
        return fault_set(fault, EINVAL, "it is not a mapping object");
    for (int i = 1; i < SECTION_COUNT; i++)
        if (!span_slice(object, sections[i].sh_offset, sections[i].sh_size, &parts[i]))
            return fault_set(fault, EINVAL, "it is cut short");

    error = mapping_add(profile, parts[SECTION_COVMAP], parts[SECTION_COVFUN], fault);
    return error ? error : names_split(parts[SECTION_NAMES], &profile->names, fault);
}

void mapping_path(const char *profile_path, struct buffer *path)
{
    struct span stem = span_of_string(profile_path);

    if (span_ends_with(stem, ".profraw"))
        stem.size -= strlen(".profraw");
    buffer_printf(path, "%.*s" MAPPING_SUFFIX, SPAN_FORMAT(stem));
}
