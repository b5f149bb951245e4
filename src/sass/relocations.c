#include "sass/relocations.h"

#include <errno.h>
#include <stdio.h>

#include "base/sort.h"

static int in_offset_order(const void *left, const void *right)
{
    const struct relocation *a = left, *b = right;

    ORDER_BY(a->offset, b->offset);
    return 0;
}

int relocations_read(struct relocations *relocations, const struct elf_file *file,
                     const struct elf_section *section)
{
    relocations->bytes = section->bytes;
    for (int has_addend = 0; has_addend < 2; has_addend++) {
        struct elf_relocation found;
        struct elf_section entries;
        char name[32];

        snprintf(name, sizeof(name), "%s%s", has_addend ? ".rela" : ".rel", section->name);
        if (!elf_find_section(file, name, &entries))
            continue;
        while (elf_take_relocation(file, &entries, &found)) {
            struct code_place target = {found.symbol.entry.st_shndx,
                                        found.symbol.entry.st_value + found.addend};

            if (!array_push(&relocations->list,
                            (struct relocation){found.offset, target, has_addend}))
                return -ENOMEM;
        }
    }
    array_sort(&relocations->list, in_offset_order);
    return 0;
}

void relocations_free(struct relocations *relocations)
{
    free(relocations->list.items);
}

struct code_place relocations_locate(const struct relocations *relocations, struct span field)
{
    struct relocation wanted = {.offset =
                                    (uintptr_t)field.data - (uintptr_t)relocations->bytes.data};
    const struct relocation *found =
        relocations->list.count ? bsearch(&wanted, relocations->list.items, relocations->list.count,
                                          sizeof(wanted), in_offset_order)
                                : NULL;
    struct code_place place = found ? found->target : (struct code_place){0};

    if (!found || !found->has_addend)
        place.address += span_uint(field, 0, field.size < 8 ? 4 : 8);
    return place;
}
