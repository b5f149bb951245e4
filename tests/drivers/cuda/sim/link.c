/* Symbols, and the life of a module. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "tests/drivers/cuda/sim/program.h"

static struct buffer make_key(uint32_t scope, struct span name, const char *suffix)
{
    struct buffer key = {0};

    buffer_append(&key, &scope, sizeof(scope));
    buffer_append_span(&key, name);
    buffer_append_string(&key, suffix);
    sim_must(!key.failed);
    return key;
}

bool symbol_define(struct sim_module *module, uint32_t scope, struct span name,
                   struct symbol symbol)
{
    struct buffer key = make_key(scope, name, "");
    long position = set_add(&module->keys, buffer_span(&key));

    buffer_free(&key);
    sim_must(position >= 0);
    if ((size_t)position == module->symbols.count)
        sim_must(array_push(&module->symbols, symbol));
    else if (module->symbols.items[position].weak && !symbol.weak)
        module->symbols.items[position] = symbol;
    else
        return symbol.weak;
    return true;
}

static const struct symbol *find_in(const struct sim_module *module, uint32_t scope,
                                    struct span name, const char *suffix)
{
    struct buffer key = make_key(scope, name, suffix);
    long position = set_find(&module->keys, buffer_span(&key));

    buffer_free(&key);
    return position < 0 ? NULL : &module->symbols.items[position];
}

static bool resolve_special(struct operand *operand)
{
#define AS_REGISTER(name) "%" #name,
    static const char *const specials[] = {SPECIALS(AS_REGISTER)};
    static const char *const builtins[] = {"vprintf", "__assertfail", "malloc", "free"};
    struct span name = operand->name;
    int position = word_position(name, builtins, COUNT_OF(builtins));

    if (position >= 0 || span_is(name, "WARP_SZ")) {
        operand->place = PLACE_CONSTANT;
        operand->value = position >= 0 ? BUILTIN_VPRINTF + position : 32;
        return true;
    }
    if (name.size > 2 && name.data[name.size - 2] == '.') {
        operand->size = name.data[name.size - 1] - 'x';
        name.size -= 2;
    }
    position = word_position(name, specials, COUNT_OF(specials));
    operand->place = PLACE_SPECIAL;
    operand->index = position;
    return position >= 0 && operand->size < 3;
}

static bool resolve(const struct sim_module *module, uint32_t scope, struct operand *operand)
{
    struct span stem = operand->name;

    if (operand->place != PLACE_NAME)
        return true;
    while (stem.size && isdigit(stem.data[stem.size - 1]))
        stem.size--;
    for (;; scope = module->parents.items[scope]) {
        const struct symbol *symbol = find_in(module, scope, operand->name, "");
        uint64_t number = 0;

        if (!symbol && stem.size < operand->name.size) {
            symbol = find_in(module, scope, stem, "<");
            number = strtoull((const char *)stem.data + stem.size, NULL, 10);
            if (symbol && number >= symbol->operand.size)
                symbol = NULL;
        }
        if (symbol) {
            operand->place = symbol->operand.place;
            operand->index = symbol->operand.index + number;
            operand->size = symbol->operand.size;
            operand->value +=
                symbol->kind == SYMBOL_DYNAMIC_SHARED ? module->shared_size : symbol->operand.value;
            return true;
        }
        if (!scope)
            return resolve_special(operand);
    }
}

static int resolve_function(const struct sim_module *module, struct sim_function *function,
                            struct fault *fault)
{
    for (size_t i = 0; i < function->code.count; i++) {
        struct instruction *instruction = &function->code.items[i];
        bool known = resolve(module, instruction->scope, &instruction->guard) &&
                     resolve(module, instruction->scope, &instruction->second);

        for (size_t j = 0; j < instruction->operands.count; j++)
            known = known && resolve(module, instruction->scope, &instruction->operands.items[j]);
        if (!known)
            return fault_set(fault, EINVAL, "an undefined name in \"%.*s\"",
                             SPAN_FORMAT(instruction->text));
    }
    return 0;
}

static uint64_t take_address(const struct sim_module *module, uint32_t scope, struct lexer *lexer)
{
    bool generic = lex_accept(lexer, "generic") && lex_accept(lexer, "(");
    struct operand operand = {PLACE_NAME, .name = lexer->token};

    if (!resolve(module, scope, &operand))
        lex_fail(lexer, "an undefined name");
    lex_next(lexer);
    if (generic)
        lex_expect(lexer, ")");
    if (lex_accept(lexer, "+") || span_is(lexer->token, "-"))
        operand.value += lex_number(lexer, (struct type){'s', 64});
    return operand.value;
}

static int initialize(const struct sim_module *module, const struct initializer *initializer,
                      struct fault *fault)
{
    struct lexer lexer = {.next = initializer->text, .fault = fault};
    size_t step = initializer->type.bits / 8, offset = 0;

    lex_next(&lexer);
    while (!lexer.failed && !lex_accept(&lexer, ";")) {
        uint64_t value;

        if (lex_accept(&lexer, "{") || lex_accept(&lexer, "}") || lex_accept(&lexer, ","))
            continue;
        value = lex_at_number(&lexer) ? lex_number(&lexer, initializer->type)
                                      : take_address(module, initializer->scope, &lexer);
        /* 0xFF00(name) is one byte of an address. */
        if (value && lex_accept(&lexer, "(")) {
            value = take_address(module, initializer->scope, &lexer) >> __builtin_ctzll(value);
            lex_expect(&lexer, ")");
        }
        if (offset + step > initializer->size)
            return fault_set(fault, EINVAL, "an initializer is too long");
        memcpy(initializer->data + offset, &value, step);
        offset += step;
    }
    return lexer.failed ? -EINVAL : 0;
}

struct sim_module *sim_load(const struct span *texts, size_t count, struct fault *fault)
{
    struct sim_module *module = calloc(1, sizeof(*module));
    int error = 0;

    sim_must(module && array_push(&module->parents, 0));
    for (size_t i = 0; i < count && !error; i++) {
        char *text = strndup((const char *)texts[i].data, texts[i].size);

        sim_must(text && array_push(&module->texts, text));
        error = parse_text(module, text, fault);
    }
    module->shared_size = align_up(module->shared_size, 128);
    for (size_t i = 0; i < module->functions.count && !error; i++)
        error = resolve_function(module, module->functions.items[i], fault);
    for (size_t i = 0; i < module->initializers.count && !error; i++)
        error = initialize(module, &module->initializers.items[i], fault);
    if (error) {
        sim_unload(module);
        return NULL;
    }
    return module;
}

void sim_unload(struct sim_module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < module->functions.count; i++) {
        struct sim_function *function = module->functions.items[i];

        for (size_t j = 0; j < function->code.count; j++)
            free(function->code.items[j].operands.items);
        free(function->code.items);
        free(function->results.items);
        free(function->parameters.items);
        free(function);
    }
    for (size_t i = 0; i < module->allocations.count; i++)
        sim_free(module->allocations.items[i]);
    for (size_t i = 0; i < module->texts.count; i++)
        free(module->texts.items[i]);
    free(module->texts.items);
    free(module->functions.items);
    free(module->allocations.items);
    free(module->initializers.items);
    free(module->parents.items);
    free(module->symbols.items);
    set_free(&module->keys);
    free(module);
}

static const struct operand *find_outer(const struct sim_module *module, const char *name,
                                        enum symbol_kind kind)
{
    for (uint32_t scope = 0; scope < module->parents.count; scope++) {
        const struct symbol *symbol =
            module->parents.items[scope] ? NULL : find_in(module, scope, span_of_string(name), "");

        if (symbol && symbol->kind == kind)
            return &symbol->operand;
    }
    return NULL;
}

void *sim_global(const struct sim_module *module, const char *name, size_t *size)
{
    const struct operand *global = find_outer(module, name, SYMBOL_GLOBAL);

    if (global && size)
        *size = global->size;
    return global ? (void *)global->value : NULL;
}

const struct sim_function *sim_kernel(const struct sim_module *module, const char *name)
{
    const struct operand *found = find_outer(module, name, SYMBOL_FUNCTION);
    const struct sim_function *function = found ? (void *)found->value : NULL;

    return function && function->is_kernel ? function : NULL;
}

size_t sim_parameter_size(const struct sim_function *kernel, size_t index)
{
    return index < kernel->parameters.count ? kernel->parameters.items[index].size : 0;
}
