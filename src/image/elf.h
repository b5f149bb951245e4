/* A read-only view of a 64-bit little-endian ELF file in memory, through libelf. */
#pragma once

#include <elf.h>

#include "base/fault.h"
#include "base/span.h"

struct elf_file {
    struct Elf *handle;
    struct span bytes;
    void *aligned_copy;
    Elf64_Ehdr header;
    size_t section_count, section_names;
};

struct elf_section {
    const char *name;
    Elf64_Shdr header;
    struct span bytes; /* Empty if it takes no room in the file. */
};

struct elf_symbol {
    const char *name;
    Elf64_Sym entry;
};

struct elf_relocation {
    uint64_t offset, addend; /* In a section of type SHT_REL, the addend is 0. */
    struct elf_symbol symbol;
};

/* Opens libelf ahead of need, at a moment when calling the dynamic loader is safe. */
void elf_prepare(void);

int elf_open(struct elf_file *file, struct span bytes, struct fault *fault);
void elf_close(struct elf_file *file);

/* -EINVAL if the section does not lie inside the file. */
int elf_section_at(const struct elf_file *file, size_t index, struct elf_section *section,
                   struct fault *fault);
bool elf_find_section(const struct elf_file *file, const char *name, struct elf_section *section);

/* Visits the defined symbols of .symtab, or else of .dynsym. A result other than 0 ends the walk.
 */
int elf_each_symbol(const struct elf_file *file,
                    int (*visit)(const struct elf_file *file, const struct elf_symbol *symbol,
                                 void *context),
                    void *context);

/* `table` is the index of the symbol table's section. */
bool elf_symbol_at(const struct elf_file *file, size_t table, size_t index,
                   struct elf_symbol *symbol);

/* Takes the next entry that names a symbol off a section of relocations. False at its end. */
bool elf_take_relocation(const struct elf_file *file, struct elf_section *section,
                         struct elf_relocation *relocation);

/* Orders two struct elf_symbol by section and address, for qsort() and bsearch(). */
int elf_compare_addresses(const void *left, const void *right);

/* A symbol's initial value. False if the file does not hold it. */
bool elf_symbol_bytes(const struct elf_file *file, const struct elf_symbol *symbol,
                      struct span *bytes);

/* The ELF file at a bare pointer: its headers tell how long it is. */
int elf_measure(const void *start, struct span *bytes, struct fault *fault);
