#include "image/elf.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/loader.h"
#include "base/memory.h"

#define LIBELF_FUNCTIONS(X)                                                                        \
    X(elf_version)                                                                                 \
    X(elf_memory)                                                                                  \
    X(elf_end)                                                                                     \
    X(elf_getshdrnum)                                                                              \
    X(elf_getshdrstrndx) X(elf_getscn) X(elf_getdata) X(elf_strptr) X(gelf_getshdr) X(gelf_getsym)

LAZY_LIBRARY(libelf, BUNDLED("libelf.so.1"), LIBELF_FUNCTIONS);

void elf_prepare(void)
{
    lazy_library_open(&libelf_library, &(struct fault){0});
}

static int read_header(struct span bytes, Elf64_Ehdr *header, struct fault *fault)
{
    if (!span_read(bytes, 0, header, sizeof(*header)))
        return fault_set(fault, EINVAL, "its ELF header is cut short");
    if (!span_starts_with(bytes, ELFMAG) || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_DATA] != ELFDATA2LSB)
        return fault_set(fault, ENOEXEC, "it is not a 64-bit little-endian ELF file");
    return 0;
}

int elf_open(struct elf_file *file, struct span bytes, struct fault *fault)
{
    int error;

    *file = (struct elf_file){.bytes = bytes};
    error = read_header(bytes, &file->header, fault);
    if (!error)
        error = lazy_library_open(&libelf_library, fault);
    if (error)
        return error;
    if ((uintptr_t)bytes.data % 8) { /* libelf reads the headers in place. */
        file->aligned_copy = malloc(bytes.size);
        if (!file->aligned_copy)
            return -ENOMEM;
        bytes.data = memcpy(file->aligned_copy, bytes.data, bytes.size);
    }

    libelf.elf_version(EV_CURRENT);
    file->handle = libelf.elf_memory((char *)bytes.data, bytes.size);
    if (!file->handle || libelf.elf_getshdrnum(file->handle, &file->section_count) ||
        libelf.elf_getshdrstrndx(file->handle, &file->section_names) ||
        (file->header.e_shoff && !file->section_count)) {
        elf_close(file);
        return fault_set(fault, EINVAL, "its ELF section headers are damaged or cut short");
    }
    return 0;
}

void elf_close(struct elf_file *file)
{
    if (file->handle)
        libelf.elf_end(file->handle);
    free(file->aligned_copy);
    *file = (struct elf_file){0};
}

static bool may_hold_bytes(const Elf64_Shdr *header)
{
    return header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL;
}

int elf_section_at(const struct elf_file *file, size_t index, struct elf_section *section,
                   struct fault *fault)
{
    Elf_Scn *found = libelf.elf_getscn(file->handle, index);
    Elf64_Shdr *header = &section->header;

    *section = (struct elf_section){0};
    if (!found || !libelf.gelf_getshdr(found, header) ||
        !(section->name = libelf.elf_strptr(file->handle, file->section_names, header->sh_name)))
        return fault_set(fault, EINVAL, "its ELF section %zu is damaged", index);
    /* NVIDIA gives some sections that hold no bytes a type of its own. */
    if (may_hold_bytes(header) &&
        !span_slice(file->bytes, header->sh_offset, header->sh_size, &section->bytes) &&
        header->sh_type < SHT_LOPROC)
        return fault_set(fault, EINVAL, "its section %s runs past its end", section->name);
    return 0;
}

bool elf_find_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
    struct fault ignored;

    for (size_t i = 1; i < file->section_count; i++)
        if (!elf_section_at(file, i, section, &ignored) && !strcmp(section->name, name))
            return true;
    return false;
}

static Elf_Scn *find_symbol_table(const struct elf_file *file, Elf64_Word type, Elf64_Shdr *header)
{
    for (size_t i = 1; i < file->section_count; i++) {
        Elf_Scn *section = libelf.elf_getscn(file->handle, i);

        if (section && libelf.gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    }
    return NULL;
}

int elf_each_symbol(const struct elf_file *file,
                    int (*visit)(const struct elf_file *file, const struct elf_symbol *symbol,
                                 void *context),
                    void *context)
{
    Elf64_Shdr header;
    Elf_Scn *table = find_symbol_table(file, SHT_SYMTAB, &header);
    struct elf_symbol symbol;
    Elf_Data *data;
    int result = 0;

    if (!table)
        table = find_symbol_table(file, SHT_DYNSYM, &header);
    data = table ? libelf.elf_getdata(table, NULL) : NULL;
    for (int i = 1; data && !result && libelf.gelf_getsym(data, i, &symbol.entry); i++) {
        symbol.name = libelf.elf_strptr(file->handle, header.sh_link, symbol.entry.st_name);
        if (symbol.name && symbol.entry.st_shndx != SHN_UNDEF)
            result = visit(file, &symbol, context);
    }
    return result;
}

bool elf_symbol_at(const struct elf_file *file, size_t table, size_t index,
                   struct elf_symbol *symbol)
{
    Elf_Scn *section = libelf.elf_getscn(file->handle, table);
    Elf_Data *data = section ? libelf.elf_getdata(section, NULL) : NULL;
    Elf64_Shdr header;

    if (!data || !libelf.gelf_getshdr(section, &header) ||
        !libelf.gelf_getsym(data, (int)index, &symbol->entry))
        return false;
    symbol->name = libelf.elf_strptr(file->handle, header.sh_link, symbol->entry.st_name);
    return symbol->name;
}

bool elf_take_relocation(const struct elf_file *file, struct elf_section *section,
                         struct elf_relocation *relocation)
{
    size_t size = section->header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    struct span bytes;

    while (span_take(&section->bytes, size, &bytes)) {
        Elf64_Rela entry = {0};

        span_read(bytes, 0, &entry, size);
        *relocation = (struct elf_relocation){.offset = entry.r_offset, .addend = entry.r_addend};
        if (elf_symbol_at(file, section->header.sh_link, ELF64_R_SYM(entry.r_info),
                          &relocation->symbol))
            return true;
    }
    return false;
}

int elf_compare_addresses(const void *left, const void *right)
{
    const Elf64_Sym *a = &((const struct elf_symbol *)left)->entry,
                    *b = &((const struct elf_symbol *)right)->entry;

    if (a->st_shndx != b->st_shndx)
        return a->st_shndx < b->st_shndx ? -1 : 1;
    return (a->st_value > b->st_value) - (a->st_value < b->st_value);
}

bool elf_symbol_bytes(const struct elf_file *file, const struct elf_symbol *symbol,
                      struct span *bytes)
{
    struct elf_section section;
    struct fault ignored;

    return !elf_section_at(file, symbol->entry.st_shndx, &section, &ignored) &&
           span_slice(section.bytes, symbol->entry.st_value - section.header.sh_addr,
                      symbol->entry.st_size, bytes);
}

static bool reach(uint64_t *end, uint64_t offset, uint64_t size)
{
    if (offset > LIMIT_IMAGE_SIZE || size > LIMIT_IMAGE_SIZE - offset) {
        *end = UINT64_MAX;
        return false;
    }
    if (*end < offset + size)
        *end = offset + size;
    return true;
}

static bool measure_sections(const uint8_t *start, const Elf64_Ehdr *header, uint64_t *end)
{
    uint64_t count = header->e_shnum ? header->e_shnum : 1;
    Elf64_Shdr section;

    for (uint64_t i = 0; header->e_shoff && i < count; i++) {
        uint64_t offset = header->e_shoff + i * sizeof(section);

        if (!reach(end, offset, sizeof(section)) ||
            (i < 2 && !memory_readable(start + offset, (count - i) * sizeof(section))))
            return false;
        memcpy(&section, start + offset, sizeof(section));
        if (i == 0 && !header->e_shnum) /* Too many for the header to count. */
            count = (uint32_t)section.sh_size;
        if (may_hold_bytes(&section) && section.sh_type < SHT_LOPROC &&
            !reach(end, section.sh_offset, section.sh_size))
            return false;
    }
    return true;
}

int elf_measure(const void *start, struct span *bytes, struct fault *fault)
{
    uint64_t end = sizeof(Elf64_Ehdr);
    Elf64_Ehdr header;
    int error = read_header(span_of(start, memory_readable(start, end) ? end : 0), &header, fault);

    if (error)
        return error;
    if (!reach(&end, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize) ||
        !measure_sections(start, &header, &end) || !memory_readable(start, end))
        return end > LIMIT_IMAGE_SIZE
                   ? fault_set(fault, EFBIG, "its ELF headers reach past the limit of %u MiB",
                               (unsigned)(LIMIT_IMAGE_SIZE / MIB))
                   : fault_set(fault, EINVAL, "it is cut short, or its ELF headers are damaged");
    *bytes = span_of(start, end);
    return 0;
}
