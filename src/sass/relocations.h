/* Where the addresses in one of a cubin's debug sections lead. */
#pragma once

#include "image/elf.h"
#include "image/inlined_ranges.h"

/* Zero it, then call relocations_read(). */
struct relocations {
    struct span bytes; /* Of the section. */
    ARRAY(struct relocation {
        uint64_t offset;
        struct code_place target;
        bool has_addend;
    })
    list; /* In order of offset. */
};

int relocations_read(struct relocations *relocations, const struct elf_file *file,
                     const struct elf_section *section);
void relocations_free(struct relocations *relocations);

/* `field` is a part of the section. Without a relocation, this is its own value, in section 0. */
struct code_place relocations_locate(const struct relocations *relocations, struct span field);
