/* Declarations and function bodies. Names are resolved later, by link.c. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/drivers/cuda/sim/program.h"

struct parser {
    struct lexer lexer;
    struct sim_module *module;
    struct sim_function *function;
    uint32_t scope;
    bool labelled;
};

struct declaration {
    bool visible, weak, external;
    struct span space;
    struct type type;
    uint64_t alignment, lanes;
};

static uint64_t take_count(struct parser *parser)
{
    return lex_number(&parser->lexer, (struct type){'u', 64});
}

static void open_scope(struct parser *parser)
{
    sim_must(array_push(&parser->module->parents, parser->scope));
    parser->scope = parser->module->parents.count - 1;
}

static void close_scope(struct parser *parser)
{
    parser->scope = parser->module->parents.items[parser->scope];
}

static void define(struct parser *parser, uint32_t scope, struct span name, struct symbol symbol)
{
    if (!symbol_define(parser->module, scope, name, symbol)) {
        parser->lexer.token = name;
        lex_fail(&parser->lexer, "a second definition");
    }
}

static struct declaration parse_attributes(struct parser *parser)
{
    static const char *const spaces[] = {".reg",   ".param",  ".local", ".shared",
                                         ".const", ".global", ".func",  ".entry"};
    struct lexer *lexer = &parser->lexer;
    struct declaration declaration = {.alignment = 8, .lanes = 1};

    while (span_starts_with(lexer->token, ".")) {
        struct span word = lex_take(lexer);

        if (span_is(word, ".visible"))
            declaration.visible = true;
        else if (span_is(word, ".weak") || span_is(word, ".common"))
            declaration.visible = declaration.weak = true;
        else if (span_is(word, ".extern"))
            declaration.external = true;
        else if (span_is(word, ".align"))
            declaration.alignment = align_up(take_count(parser), 8);
        else if (span_is(word, ".attribute"))
            lex_skip_past(lexer, ")");
        else if (span_is(word, ".v2") || span_is(word, ".v4"))
            declaration.lanes = word.data[2] - '0';
        else if (span_is(word, ".f16"))
            declaration.type = (struct type){'b', 16};
        else if (type_named(span_skip(word, 1)).kind)
            declaration.type = type_named(span_skip(word, 1));
        else if (!declaration.space.size && word_position(word, spaces, COUNT_OF(spaces)) >= 0)
            declaration.space = word;
    }
    if (!declaration.space.size)
        lex_fail(lexer, "not a declaration");
    return declaration;
}

static struct operand define_registers(struct parser *parser, struct span name)
{
    struct symbol symbol = {.operand = {PLACE_REGISTER, .index = parser->function->register_count}};
    char range[256];

    symbol.operand.size = 1;
    if (lex_accept(&parser->lexer, "<")) {
        symbol.operand.size = take_count(parser);
        lex_expect(&parser->lexer, ">");
        snprintf(range, sizeof(range), "%.*s<", SPAN_FORMAT(name));
        if (!symbol_define(parser->module, parser->scope, span_of_string(range), symbol))
            lex_fail(&parser->lexer, "a second definition");
    } else {
        define(parser, parser->scope, name, symbol);
    }
    parser->function->register_count += symbol.operand.size;
    return symbol.operand;
}

/* Steps over an initializer, which may name what is not yet declared, and counts its items. */
static uint64_t skip_initializer(struct lexer *lexer)
{
    uint64_t items = 1;

    while (!lexer->failed && !span_is(lexer->token, ";"))
        items += span_is(lex_take(lexer), ",");
    return items;
}

static void *allocate_global(struct parser *parser, struct type type, uint64_t *size)
{
    struct initializer initializer = {.type = type, .scope = parser->scope};

    if (lex_accept(&parser->lexer, "=")) {
        uint64_t items;

        initializer.text = (const char *)parser->lexer.token.data;
        items = skip_initializer(&parser->lexer);
        if (!*size)
            *size = items * type.bits / 8;
    }
    initializer.size = *size;
    initializer.data = sim_allocate(*size);
    sim_must(array_push(&parser->module->allocations, initializer.data));
    if (initializer.text)
        sim_must(array_push(&parser->module->initializers, initializer));
    return initializer.data;
}

static uint32_t reserve(uint32_t *used, uint64_t size, uint64_t alignment)
{
    uint32_t offset = align_up(*used, alignment);

    *used = offset + size;
    return offset;
}

static struct operand parse_variable(struct parser *parser, const struct declaration *declaration)
{
    struct lexer *lexer = &parser->lexer;
    struct span name = lex_take(lexer), space = declaration->space;
    struct symbol symbol = {.operand.place = PLACE_CONSTANT, .weak = declaration->weak};
    uint64_t size = declaration->type.bits / 8 * declaration->lanes;

    if (span_is(space, ".reg") && parser->function)
        return define_registers(parser, name);
    while (lex_accept(lexer, "[")) {
        size *= lex_at_number(lexer) ? take_count(parser) : 0;
        lex_expect(lexer, "]");
    }
    if (span_is(space, ".shared") && declaration->external) {
        symbol.kind = SYMBOL_DYNAMIC_SHARED;
    } else if (declaration->external) {
        return symbol.operand;
    } else if (span_is(space, ".shared")) {
        symbol.operand.value = reserve(&parser->module->shared_size, size, declaration->alignment);
    } else if (span_is(space, ".global") || span_is(space, ".const")) {
        symbol.kind = SYMBOL_GLOBAL;
        symbol.operand.value = (uintptr_t)allocate_global(parser, declaration->type, &size);
    } else if (parser->function) {
        symbol.operand.place = PLACE_FRAME;
        symbol.operand.value = reserve(&parser->function->frame_size, size, declaration->alignment);
    } else {
        lex_fail(lexer, "a variable outside its function");
    }
    symbol.operand.size = size;
    define(parser, declaration->visible ? 0 : parser->scope, name, symbol);
    return symbol.operand;
}

static void parse_variables(struct parser *parser, const struct declaration *declaration)
{
    do
        parse_variable(parser, declaration);
    while (lex_accept(&parser->lexer, ","));
    lex_expect(&parser->lexer, ";");
}

static void parse_formals(struct parser *parser, bool results)
{
    if (!lex_accept(&parser->lexer, "(") || lex_accept(&parser->lexer, ")"))
        return;
    do {
        struct declaration declaration = parse_attributes(parser);
        struct operand formal = parse_variable(parser, &declaration);

        sim_must(results ? array_push(&parser->function->results, formal)
                         : array_push(&parser->function->parameters, formal));
    } while (lex_accept(&parser->lexer, ","));
    lex_expect(&parser->lexer, ")");
}

static struct instruction *add_instruction(struct parser *parser, enum opcode opcode)
{
    struct instruction blank = {opcode, .labelled = parser->labelled, .scope = parser->scope};

    parser->labelled = false;
    sim_must(array_push(&parser->function->code, blank));
    return &parser->function->code.items[parser->function->code.count - 1];
}

static bool parse_label(struct parser *parser)
{
    struct lexer ahead = parser->lexer;
    struct span name = lex_take(&ahead);
    struct symbol label = {.operand = {PLACE_CONSTANT, .value = parser->function->code.count}};

    if (!lex_accept(&ahead, ":"))
        return false;
    parser->lexer = ahead;
    parser->labelled = true;
    define(parser, parser->scope, name, label);
    return true;
}

/* Steps over a directive that means nothing to an interpreter. */
static bool skip_directive(struct lexer *lexer)
{
    static const char *const lines[] = {".loc", ".file", ".version", ".target", ".address_size"};
    static const char *const statements[] = {".pragma", ".callprototype", ".calltargets"};

    if (word_position(lexer->token, lines, COUNT_OF(lines)) >= 0)
        lex_skip_line(lexer);
    else if (word_position(lexer->token, statements, COUNT_OF(statements)) >= 0)
        lex_skip_past(lexer, ";");
    else if (span_is(lexer->token, ".section"))
        lex_skip_past(lexer, "}");
    else
        return false;
    return true;
}

static void parse_body(struct parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    uint32_t outside = parser->scope;

    do {
        if (lex_accept(lexer, "{")) {
            open_scope(parser);
        } else if (lex_accept(lexer, "}")) {
            close_scope(parser);
        } else if (lex_accept(lexer, ".branchtargets")) {
            decode_operands(lexer, add_instruction(parser, OP_TARGETS));
        } else if (skip_directive(lexer) || lex_accept(lexer, ";")) {
            continue;
        } else if (span_starts_with(lexer->token, ".")) {
            struct declaration declaration = parse_attributes(parser);

            parse_variables(parser, &declaration);
        } else if (!parse_label(parser)) {
            decode_instruction(lexer, add_instruction(parser, OP_UNKNOWN));
        }
    } while (!lexer->failed && parser->scope != outside);
    add_instruction(parser, OP_ret);
}

static void parse_function(struct parser *parser, const struct declaration *declaration)
{
    struct lexer *lexer = &parser->lexer;
    struct sim_function *function = calloc(1, sizeof(*function));
    struct symbol symbol = {
        SYMBOL_FUNCTION, {PLACE_CONSTANT, .value = (uintptr_t)function}, declaration->weak};
    uint32_t file_scope = parser->scope;

    sim_must(function && array_push(&parser->module->functions, function));
    function->module = parser->module;
    function->is_kernel = span_is(declaration->space, ".entry");
    parser->function = function;
    open_scope(parser);
    parse_formals(parser, true);
    function->name = lex_take(lexer);
    parse_formals(parser, false);
    while (!lexer->failed && !span_is(lexer->token, "{") && !span_is(lexer->token, ";")) {
        if (!skip_directive(lexer))
            lex_take(lexer);
    }
    if (!lex_accept(lexer, ";")) {
        parse_body(parser);
        define(parser, declaration->visible ? 0 : file_scope, function->name, symbol);
    }
    parser->scope = file_scope;
    parser->function = NULL;
}

int parse_text(struct sim_module *module, const char *text, struct fault *fault)
{
    struct parser parser = {.lexer = {.next = text, .fault = fault}, .module = module};

    lex_next(&parser.lexer);
    if (!span_is(parser.lexer.token, ".version"))
        return fault_set(fault, EINVAL, "PTX must start with .version");
    while (parser.lexer.token.size) {
        struct declaration declaration;

        /* Each text starts with its version, also where a linker has joined several. */
        if (span_is(parser.lexer.token, ".version")) {
            parser.scope = 0;
            open_scope(&parser);
        }
        if (skip_directive(&parser.lexer))
            continue;
        declaration = parse_attributes(&parser);
        if (span_is(declaration.space, ".func") || span_is(declaration.space, ".entry"))
            parse_function(&parser, &declaration);
        else
            parse_variables(&parser, &declaration);
    }
    return parser.lexer.failed ? -EINVAL : 0;
}
