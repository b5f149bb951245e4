#include "ptx/lines/debug_info.h"

#include <errno.h>
#include <stdlib.h>

#include "base/set.h"

/* How nvcc's DWARF names its producer. A fat binary keeps no comments that would tell. */
#define NVCC_PRODUCER "lgenfe"

struct labels {
    struct set names;
    ARRAY(uint32_t) statements;
};

static int list_labels(struct labels *labels, const struct ptx_module *module)
{
    for (uint32_t i = 0; i < module->statements.count; i++) {
        struct lexer lexer = {module->text, module->statements.items[i].start};
        long at;

        if (module->statements.items[i].kind != STATEMENT_LABEL)
            continue;
        at = set_add(&labels->names, lexer_text(&lexer, lexer_next(&lexer)));
        if (at < 0 ||
            ((size_t)at == labels->statements.count && !array_push(&labels->statements, i)))
            return -ENOMEM;
    }
    return 0;
}

/* Of ".b8" to ".b64", else 0. */
static size_t size_of_type(struct span word)
{
    static const char *const types[] = {".b8", ".b16", ".b32", ".b64"};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (span_is(word, types[i]))
            return (size_t)1 << i;
    return 0;
}

/* A label of code becomes one more than its statement's position, and any other name 0. */
static int assemble(struct span text, const struct labels *labels, struct buffer *bytes)
{
    struct lexer lexer = {text, 0};
    size_t size = 0;

    for (uint64_t value;;) {
        if (!lexer_number(&lexer, &value)) {
            struct token token = lexer_next(&lexer);
            struct span word = lexer_text(&lexer, token);
            long label;

            if (token.kind == TOKEN_END)
                return buffer_status(bytes);
            if (token.kind != TOKEN_WORD || lexer_accept(&lexer, ':'))
                continue;
            if (size_of_type(word)) {
                size = size_of_type(word);
                continue;
            }
            label = set_find(&labels->names, word);
            value =
                (size_t)label < labels->statements.count ? labels->statements.items[label] + 1 : 0;
            if (lexer_accept(&lexer, '+') || lexer_accept(&lexer, '-'))
                lexer_next(&lexer);
        }
        buffer_append(bytes, &value, size);
    }
}

static struct code_place locate(struct span field, const void *context)
{
    uint64_t value = span_uint(field, 0, field.size < 8 ? 4 : 8);

    (void)context;
    return value ? (struct code_place){DEBUG_INFO_SECTION, value - 1} : (struct code_place){0};
}

int debug_info_assemble(struct debug_info *dwarf, const struct ptx_module *module)
{
    struct labels labels = {0};
    int error = list_labels(&labels, module);

    if (!error)
        error = assemble(module->debug_info, &labels, &dwarf->info);
    if (!error && !span_contains(buffer_span(&dwarf->info), NVCC_PRODUCER))
        error = -EINVAL;
    if (!error)
        error = assemble(module->debug_abbreviations, &labels, &dwarf->abbreviations);
    dwarf->sections = (struct debug_sections){buffer_span(&dwarf->info),
                                              buffer_span(&dwarf->abbreviations), locate, NULL};
    set_free(&labels.names);
    free(labels.statements.items);
    return error;
}

void debug_info_free(struct debug_info *dwarf)
{
    buffer_free(&dwarf->info);
    buffer_free(&dwarf->abbreviations);
}
