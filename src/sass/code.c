#include "sass/code.h"

#include <errno.h>
#include <stdlib.h>

#include "base/sort.h"
#include "image/cubin.h"

/* The low 12 bits of an instruction are its operation, and the next 4 name its predicate. */
#define PREDICATE_ALWAYS 7
enum {
    OPERATION_NOP = 0x918,
    OPERATION_BSYNC = 0x941,
    OPERATION_BSSY = 0x945,
    OPERATION_BRA = 0x947,
    OPERATION_BRA_UNIFORM = 0x547,
    OPERATION_WARPSYNC = 0x948,
    OPERATION_WARPSYNC_REGISTER = 0x348,
    OPERATION_EXIT = 0x94d,
    OPERATION_RET = 0x950,
};

/* A copy of a function is called $KERNEL$NAME by ptxas, and NAME$NUMBER by nvlink. */
static struct span original_name(const char *symbol)
{
    const char *second = symbol[0] == '$' ? strchr(symbol + 1, '$') : NULL;
    const char *name = second ? second + 1 : symbol, *last = strrchr(name, '$');
    bool is_numbered = last && last > name && last[1] && !last[1 + strspn(last + 1, "0123456789")];

    return is_numbered ? span_of(name, last - name) : span_of_string(name);
}

static int note_function(const struct elf_file *file, const struct elf_symbol *symbol,
                         void *context)
{
    const Elf64_Sym *entry = &symbol->entry;
    bool is_kernel = entry->st_other & SASS_SYMBOL_IS_KERNEL;
    struct sass_code *code = context;
    struct sass_function function = {
        symbol->name,    is_kernel ? span_of_string(symbol->name) : original_name(symbol->name),
        is_kernel,       entry->st_shndx,
        entry->st_value, entry->st_value + entry->st_size,
    };
    struct span bytes;

    if (ELF64_ST_TYPE(entry->st_info) != STT_FUNC || !entry->st_size ||
        !elf_symbol_bytes(file, symbol, &bytes))
        return 0;
    return array_push(&code->functions, function) ? 0 : -ENOMEM;
}

static int in_address_order(const void *left, const void *right)
{
    const struct sass_function *a = left, *b = right;

    ORDER_BY(a->section, b->section);
    ORDER_BY(a->start, b->start);
    return 0;
}

int sass_code_open(struct sass_code *code, struct span cubin, struct fault *fault)
{
    int error = elf_open(&code->file, cubin, fault);

    code->architecture = cubin_architecture(cubin);
    if (!error)
        error = elf_each_symbol(&code->file, note_function, code);
    array_sort(&code->functions, in_address_order);
    return error;
}

void sass_code_close(struct sass_code *code)
{
    elf_close(&code->file);
    free(code->functions.items);
}

const struct sass_function *sass_code_function_at(const struct sass_code *code, uint32_t section,
                                                  uint64_t address)
{
    const struct sass_function wanted = {.section = section, .start = address};
    size_t low = 0, high = code->functions.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (in_address_order(&code->functions.items[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- && code->functions.items[low].section == section)
        if (address < code->functions.items[low].end)
            return &code->functions.items[low];
    return NULL;
}

bool sass_instruction_at(const struct sass_code *code, uint32_t section, uint64_t address,
                         struct span *instruction)
{
    struct elf_section found;

    return !elf_section_at(&code->file, section, &found, &(struct fault){0}) &&
           span_slice(found.bytes, address, SASS_INSTRUCTION_SIZE, instruction);
}

enum sass_kind sass_kind_of(struct span instruction)
{
    unsigned bits = span_uint(instruction, 0, 2);
    bool guarded = bits >> 12 != PREDICATE_ALWAYS;

    switch (bits & 0xfff) {
    case OPERATION_NOP:
    case OPERATION_BSYNC:
    case OPERATION_BSSY:
    case OPERATION_WARPSYNC:
    case OPERATION_WARPSYNC_REGISTER:
        return SASS_NO_SOURCE;
    case OPERATION_BRA:
        return guarded ? SASS_TEST : SASS_JUMP;
    case OPERATION_BRA_UNIFORM:
        return SASS_TEST;
    case OPERATION_EXIT:
        return guarded ? SASS_TEST : SASS_WORK;
    default:
        return SASS_WORK;
    }
}

bool sass_can_go_on(struct span instruction)
{
    unsigned bits = span_uint(instruction, 0, 2), operation = bits & 0xfff;

    return bits >> 12 != PREDICATE_ALWAYS ||
           (operation != OPERATION_BRA && operation != OPERATION_EXIT &&
            operation != OPERATION_RET);
}

/* The distance from the next instruction is in words of 4 bytes. Hopper moved its lowest 8 bits. */
bool sass_branch_target(const struct sass_code *code, struct span instruction, uint64_t address,
                        uint64_t *target)
{
    uint64_t bits = span_uint(instruction, 0, 8);
    int64_t words = (int64_t)bits >> 34;

    if ((bits & 0xfff) != OPERATION_BRA && (bits & 0xfff) != OPERATION_BRA_UNIFORM)
        return false;
    if (code->architecture >= 90)
        words = words * 256 + (int64_t)(bits >> 16 & 0xff);
    *target = address + SASS_INSTRUCTION_SIZE + (uint64_t)words * 4;
    return true;
}
