#include "sass/calls.h"

#include <errno.h>
#include <string.h>

#define GRAPH_PREFIX "cudaGraph"

/* The code in a section refers to a function when it calls one, if only for where to return to. */
static bool read_relocations(struct sass_calls *calls, const struct sass_code *code,
                             struct elf_section relocations)
{
    struct elf_relocation found;
    bool has_calls = false;

    while (elf_take_relocation(&code->file, &relocations, &found)) {
        if (ELF64_ST_TYPE(found.symbol.entry.st_info) != STT_FUNC)
            continue;
        has_calls = true;
        if (found.symbol.entry.st_other & SASS_SYMBOL_IS_KERNEL &&
            found.symbol.entry.st_shndx != relocations.header.sh_info)
            calls->child = found.symbol.name;
    }
    return has_calls;
}

static const char *find_graph_function(const struct sass_code *code, size_t symbol_table)
{
    struct elf_symbol symbol;

    for (size_t i = 1; elf_symbol_at(&code->file, symbol_table, i, &symbol); i++)
        if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
            !strncmp(symbol.name, GRAPH_PREFIX, strlen(GRAPH_PREFIX)))
            return symbol.name;
    return NULL;
}

static bool has_separate_functions(const struct sass_code *code)
{
    for (size_t i = 0; i < code->functions.count; i++)
        if (!code->functions.items[i].is_kernel && !code->functions.items[i].start)
            return true;
    return false;
}

int sass_calls_find(struct sass_calls *calls, const struct sass_code *code)
{
    int error = 0;

    for (size_t i = 0; !error && i < code->file.section_count; i++) {
        const struct sass_function *function;
        struct elf_section section;

        if (elf_section_at(&code->file, i, &section, &(struct fault){0}))
            continue;
        if (section.header.sh_type == SHT_SYMTAB)
            calls->graph_function = find_graph_function(code, i);
        if ((section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL) ||
            !(function = sass_code_function_at(code, section.header.sh_info, 0)))
            continue;
        if (read_relocations(calls, code, section) && function->is_kernel &&
            set_add(&calls->sharing_kernels, function->name) < 0)
            error = -ENOMEM;
    }
    if (calls->sharing_kernels.members.count < 2 || !has_separate_functions(code))
        set_free(&calls->sharing_kernels);
    return error;
}

void sass_calls_free(struct sass_calls *calls)
{
    set_free(&calls->sharing_kernels);
}
