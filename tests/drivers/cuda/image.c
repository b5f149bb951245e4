/*
 * Finds the PTX to interpret for an image: beside the cubin in a fat binary, or inside a cubin that
 * was built with -lineinfo. A cubin without any still has its globals, but its kernels cannot run.
 */
#include <elf.h>

#include "base/compress.h"
#include "base/limits.h"
#include "base/memory.h"
#include "image/elf.h"
#include "tests/drivers/cuda/driver.h"

#define WRAPPER_MAGIC 0x466243b1
#define FATBIN_MAGIC 0xba55ed50
#define KIND_PTX 1
#define KIND_CUBIN 2
#define FLAG_LZ4 0x2000
#define FLAG_ZSTD 0x8000
#define TYPE_CUDA_OBJECT 13

struct cubin {
    const uint8_t *start;
    Elf64_Ehdr header;
    struct span sections, symbols, names;
};

static struct span readable(const void *start, uint64_t offset, uint64_t size)
{
    const void *at = (const void *)((uintptr_t)start + offset);

    return at && size <= LIMIT_IMAGE_SIZE && memory_readable(at, size) ? span_of(at, size)
                                                                       : (struct span){0};
}

static Elf64_Shdr section_at(const struct cubin *cubin, size_t index)
{
    Elf64_Shdr section = {0};

    span_read(cubin->sections, index * sizeof(section), &section, sizeof(section));
    return section;
}

static struct span contents(const struct cubin *cubin, Elf64_Shdr section)
{
    return readable(cubin->start, section.sh_offset,
                    section.sh_type == SHT_NOBITS ? 0 : section.sh_size);
}

static struct span string_at(struct span table, uint64_t offset)
{
    struct span rest = span_skip(table, offset);

    return span_of(rest.data, rest.size ? strnlen((const char *)rest.data, rest.size) : 0);
}

static bool symbol_at(const struct cubin *cubin, size_t index, Elf64_Sym *symbol)
{
    return span_read(cubin->symbols, index * sizeof(*symbol), symbol, sizeof(*symbol));
}

/* If a relocation puts a global's address at `offset` of the section, appends it as eight bytes. */
static bool append_address(const struct cubin *cubin, size_t section, uint64_t offset,
                           struct buffer *ptx)
{
    for (size_t i = 0; i < cubin->header.e_shnum; i++) {
        Elf64_Shdr table = section_at(cubin, i);
        Elf64_Rela entry;
        Elf64_Sym target;

        if (table.sh_type != SHT_RELA || table.sh_info != section)
            continue;
        for (struct span rest = contents(cubin, table); span_read(rest, 0, &entry, sizeof(entry));
             rest = span_skip(rest, sizeof(entry))) {
            if (entry.r_offset != offset || !symbol_at(cubin, ELF64_R_SYM(entry.r_info), &target) ||
                ELF64_ST_TYPE(target.st_info) == STT_FUNC)
                continue;
            for (int byte = 0; byte < 8; byte++)
                buffer_printf(ptx, "%#llx(%.*s+%lld),", 0xffull << 8 * byte,
                              SPAN_FORMAT(string_at(cubin->names, target.st_name)),
                              (long long)entry.r_addend);
            return true;
        }
    }
    return false;
}

static void declare_global(const struct cubin *cubin, const Elf64_Sym *symbol, struct buffer *ptx)
{
    struct span bytes = {0};

    span_slice(contents(cubin, section_at(cubin, symbol->st_shndx)), symbol->st_value,
               symbol->st_size, &bytes);
    buffer_printf(ptx, ".weak .global .b8 %.*s[%llu] = {",
                  SPAN_FORMAT(string_at(cubin->names, symbol->st_name)),
                  (unsigned long long)symbol->st_size);
    for (size_t i = 0; i < bytes.size; i++) {
        if (i % 8 == 0 && append_address(cubin, symbol->st_shndx, symbol->st_value + i, ptx))
            i += 7;
        else
            buffer_printf(ptx, "%u,", bytes.data[i]);
    }
    buffer_append_string(ptx, "};\n");
}

static CUresult read_symbols(const struct cubin *cubin, struct program *program)
{
    bool declare = !program->ptx.size;
    Elf64_Sym symbol;

    if (declare)
        buffer_append_string(&program->ptx, ".version 8.0\n");
    for (size_t i = 0; symbol_at(cubin, i, &symbol); i++) {
        struct span name = string_at(cubin->names, symbol.st_name);
        int type = ELF64_ST_TYPE(symbol.st_info);

        if (!symbol.st_shndx || !name.size)
            continue;
        if (symbol.st_size > LIMIT_IMAGE_SIZE)
            return CUDA_ERROR_INVALID_IMAGE;
        sim_must(set_add(&program->symbols, name) >= 0);
        if (!declare || name.data[0] == '.')
            continue;
        if (type == STT_FUNC)
            buffer_printf(&program->ptx, ".weak .entry %.*s() { this_image_has_no_PTX; }\n",
                          SPAN_FORMAT(name));
        else if (type == STT_OBJECT || type == TYPE_CUDA_OBJECT)
            declare_global(cubin, &symbol, &program->ptx);
    }
    return CUDA_SUCCESS;
}

static CUresult read_cubin(const void *start, struct program *program)
{
    struct cubin cubin = {.start = start};
    bool has_ptx = program->ptx.size;
    struct span titles, whole;

    if (!span_read(readable(start, 0, sizeof(Elf64_Ehdr)), 0, &cubin.header, sizeof(Elf64_Ehdr)) ||
        cubin.header.e_machine != EM_CUDA)
        return CUDA_ERROR_INVALID_IMAGE;
    cubin.sections =
        readable(start, cubin.header.e_shoff, cubin.header.e_shnum * sizeof(Elf64_Shdr));
    titles = contents(&cubin, section_at(&cubin, cubin.header.e_shstrndx));
    for (size_t i = 0; i < cubin.header.e_shnum; i++) {
        Elf64_Shdr section = section_at(&cubin, i);
        struct span bytes = contents(&cubin, section);

        if (section.sh_type == SHT_SYMTAB) {
            cubin.symbols = bytes;
            cubin.names = contents(&cubin, section_at(&cubin, section.sh_link));
        }
        if (has_ptx || !span_starts_with(string_at(titles, section.sh_name), ".nv_debug_ptx_txt"))
            continue;
        for (size_t j = 0; j < bytes.size; j++)
            buffer_append(&program->ptx, bytes.data[j] ? &bytes.data[j] : (const void *)"\n", 1);
    }
    program->has_cubin = true;
    if (!elf_measure(start, &whole, &(struct fault){0}))
        buffer_append_span(&program->cubin, whole);
    return cubin.symbols.size ? read_symbols(&cubin, program) : CUDA_ERROR_INVALID_IMAGE;
}

static CUresult unpack(struct span entry, struct buffer *out)
{
    struct span payload = span_skip(entry, span_uint(entry, 4, 4));
    uint64_t flags = span_uint(entry, 40, 8);
    struct fault fault;

    if (!(flags & (FLAG_LZ4 | FLAG_ZSTD))) {
        buffer_append_span(out, payload);
        return CUDA_SUCCESS;
    }
    if (!span_slice(payload, 0, span_uint(entry, 16, 4), &payload) ||
        decompress(flags & FLAG_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_LZ4, payload,
                   span_uint(entry, 56, 8), out, &fault))
        return CUDA_ERROR_INVALID_IMAGE;
    return CUDA_SUCCESS;
}

static void read_options(struct span entry, struct buffer *out)
{
    uint64_t at = span_uint(entry, 20, 4);
    struct span text;

    if (at && span_slice(entry, span_uint(entry, at, 4), span_uint(entry, at + 4, 4), &text))
        buffer_append_span(out, text);
}

static CUresult read_fatbin(const void *start, struct program *program)
{
    struct span header = readable(start, 0, 16), best[KIND_CUBIN + 1] = {0}, entry;
    struct span rest = readable(start, span_uint(header, 6, 2), span_uint(header, 8, 8));
    uint64_t device = settings.architecture;
    struct buffer cubin = {0};
    CUresult status = CUDA_SUCCESS;

    if (span_uint(header, 0, 4) != FATBIN_MAGIC || !rest.size)
        return CUDA_ERROR_INVALID_IMAGE;
    while (rest.size) {
        uint64_t kind = span_uint(rest, 0, 2), architecture = span_uint(rest, 28, 4);

        if (!span_take(&rest, span_uint(rest, 4, 4) + span_uint(rest, 8, 8), &entry) || !entry.size)
            return CUDA_ERROR_INVALID_IMAGE;
        if ((kind == KIND_PTX || (kind == KIND_CUBIN && architecture / 10 == device / 10)) &&
            architecture <= device && architecture >= span_uint(best[kind], 28, 4))
            best[kind] = entry;
    }
    if (best[KIND_PTX].size)
        status = unpack(best[KIND_PTX], &program->ptx);
    read_options(best[KIND_PTX], &program->ptxas_options);
    buffer_truncate(&program->ptx, strlen(buffer_string(&program->ptx)));
    if (!status && best[KIND_CUBIN].size)
        status = unpack(best[KIND_CUBIN], &cubin) ?: read_cubin(cubin.data, program);
    buffer_free(&cubin);
    return status;
}

CUresult program_read(const void *image, struct program *program)
{
    uint32_t magic = span_uint(readable(image, 0, 4), 0, 4);
    struct span text;

    if (magic == WRAPPER_MAGIC)
        return read_fatbin((const void *)span_uint(readable(image, 8, 8), 0, 8), program);
    if (magic == FATBIN_MAGIC)
        return read_fatbin(image, program);
    if (memcmp(&magic, ELFMAG, SELFMAG) == 0)
        return read_cubin(image, program);
    if (!memory_string(image, LIMIT_IMAGE_SIZE, &text) || !span_contains(text, ".version"))
        return CUDA_ERROR_INVALID_IMAGE;
    buffer_append_span(&program->ptx, text);
    return CUDA_SUCCESS;
}

void program_free(struct program *program)
{
    buffer_free(&program->ptx);
    buffer_free(&program->ptxas_options);
    buffer_free(&program->log);
    buffer_free(&program->cubin);
    set_free(&program->symbols);
}
