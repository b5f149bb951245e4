#include "image/cubin.h"

#include "image/elf.h"

/* .nv.info is a list of {format, attribute, 16-bit value}; one format has that many bytes follow.
 */
#define FORMAT_SIZED 4
#define ATTRIBUTE_REGISTER_COUNT 0x2f

int cubin_each_register_count(struct span cubin,
                              int (*visit)(const char *function, unsigned registers, void *context),
                              void *context, struct fault *fault)
{
    struct elf_section info = {0};
    struct span header, value;
    struct elf_symbol symbol;
    struct elf_file file;
    int result = elf_open(&file, cubin, fault);

    if (!result && elf_find_section(&file, ".nv.info", &info)) {
        while (!result && span_take(&info.bytes, 4, &header)) {
            if (header.data[0] == FORMAT_SIZED &&
                span_take(&info.bytes, span_uint(header, 2, 2), &value) &&
                header.data[1] == ATTRIBUTE_REGISTER_COUNT &&
                elf_symbol_at(&file, info.header.sh_link, span_uint(value, 0, 4), &symbol))
                result = visit(symbol.name, span_uint(value, 4, 4), context);
        }
    }
    elf_close(&file);
    return result;
}
