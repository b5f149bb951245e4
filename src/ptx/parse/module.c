#include "ptx/parse/module.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

struct parser {
    struct ptx_module *module;
    struct lexer lexer;
    struct fault *fault;
};

static int malformed(struct parser *parser, const char *what)
{
    size_t line = 1;

    for (uint32_t at = 0; at < parser->lexer.at; at++)
        line += parser->lexer.text.data[at] == '\n';
    return fault_set(parser->fault, EINVAL, "its PTX is malformed at line %zu: %s", line, what);
}

static struct span text_of(const struct parser *parser, struct token token)
{
    return lexer_text(&parser->lexer, token);
}

struct span ptx_opcode(const struct ptx_module *module, const struct statement *statement,
                       struct lexer *operands)
{
    struct span opcode;
    struct token next;

    *operands = (struct lexer){span_of(module->text.data, statement->end), statement->opcode};
    opcode = lexer_text(operands, lexer_next(operands));
    /* Modifiers may stand apart from the opcode. */
    while ((next = lexer_peek(operands)).kind == TOKEN_WORD && module->text.data[next.start] == '.')
        operands->at = next.end;
    return opcode;
}

struct span ptx_callee(const struct ptx_module *module, const struct statement *call)
{
    struct lexer operands;
    struct token token;

    ptx_opcode(module, call, &operands);
    if (lexer_accept(&operands, '(')) /* The return value. */
        while ((token = lexer_next(&operands)).kind != ')' && token.kind != TOKEN_END)
            continue;
    lexer_accept(&operands, ',');
    return lexer_text(&operands, lexer_next(&operands));
}

bool ptx_is_system_call(struct span name)
{
    return span_is(name, "vprintf") || span_is(name, "malloc") || span_is(name, "free") ||
           span_is(name, "__assertfail");
}

static bool synchronises(struct span opcode)
{
    return span_starts_with(opcode, "bar") || span_starts_with(opcode, "mbarrier") ||
           word_has_stem(opcode, "shfl") || word_has_stem(opcode, "vote") ||
           word_has_stem(opcode, "griddepcontrol") || span_contains(opcode, ".sync") ||
           span_contains(opcode, ".aligned");
}

static enum statement_kind classify(struct span opcode)
{
    switch (opcode.data[0]) {
    case 'b':
        return word_has_stem(opcode, "bra")   ? STATEMENT_BRANCH
               : word_has_stem(opcode, "brx") ? STATEMENT_TABLE_BRANCH
                                              : STATEMENT_PLAIN;
    case 'c':
        return word_has_stem(opcode, "call") ? STATEMENT_CALL : STATEMENT_PLAIN;
    case 'e':
    case 'r':
        return word_has_stem(opcode, "ret") || word_has_stem(opcode, "exit") ? STATEMENT_LEAVE
                                                                             : STATEMENT_PLAIN;
    default:
        return STATEMENT_PLAIN;
    }
}

static void skip_numbers(struct lexer *lexer)
{
    uint64_t number;

    while (lexer_number(lexer, &number))
        continue;
}

/* .loc has no semicolon: three numbers, then perhaps ", function_name L+0, inlined_at F L C". */
static void skip_location(struct lexer *lexer)
{
    skip_numbers(lexer);
    while (lexer_accept(lexer, ',')) {
        if (span_is(lexer_text(lexer, lexer_next(lexer)), "function_name")) {
            lexer_next(lexer);
            lexer_accept(lexer, '+');
        }
        skip_numbers(lexer);
    }
}

static int parse_file(struct parser *parser)
{
    struct source_file file = {0};
    struct token path;

    if (!lexer_number(&parser->lexer, &file.number))
        return malformed(parser, ".file needs a number");
    path = lexer_next(&parser->lexer);
    if (path.kind == TOKEN_STRING && lexer_peek(&parser->lexer).kind == TOKEN_STRING) {
        file.quoted_folder = text_of(parser, path);
        path = lexer_next(&parser->lexer);
    }
    if (path.kind != TOKEN_STRING)
        return malformed(parser, ".file needs a path");
    file.quoted_path = text_of(parser, path);
    while (lexer_accept(&parser->lexer, ','))
        skip_numbers(&parser->lexer);
    return array_push(&parser->module->files, file) ? 0 : -ENOMEM;
}

static unsigned digits_of(struct span word)
{
    unsigned number = 0;

    for (size_t i = 0; i < word.size && i < 16; i++)
        if ((uint8_t)(word.data[i] - '0') < 10)
            number = number * 10 + word.data[i] - '0';
    return number;
}

/* .target has no semicolon. Gives the architecture that it names, or else the module's. */
static unsigned parse_target(struct parser *parser)
{
    unsigned architecture = parser->module->architecture;

    do {
        struct span target = text_of(parser, lexer_next(&parser->lexer));

        if (span_starts_with(target, "sm_") || span_starts_with(target, "compute_"))
            architecture = digits_of(target);
        parser->module->for_debugging |= span_is(target, "debug");
    } while (lexer_accept(&parser->lexer, ','));
    return architecture;
}

/* One inside a function holds for the rest of the text, and added code must suit all of it. */
static void parse_later_target(struct parser *parser)
{
    unsigned architecture = parse_target(parser);

    if (architecture < parser->module->architecture)
        parser->module->architecture = architecture;
}

static int parse_statement(struct parser *parser, struct token first, struct statement *statement)
{
    struct lexer *lexer = &parser->lexer;
    struct token word = first;
    struct span text;

    if (first.kind == '@') {
        lexer_accept(lexer, '!');
        lexer_accept(lexer, TOKEN_WORD);
        word = lexer_next(lexer);
    }
    if (word.kind != TOKEN_WORD)
        return malformed(parser, first.kind == TOKEN_END ? "a function never ends"
                                                         : "expected a statement");
    text = text_of(parser, word);
    statement->start = first.start;
    statement->opcode = word.start;

    if (span_is(text, ".loc")) {
        statement->kind = STATEMENT_LOCATION;
        skip_location(lexer);
        return 0;
    }
    if (text.data[0] == '.') {
        statement->kind = STATEMENT_DIRECTIVE;
        if (span_is(text, ".file"))
            return parse_file(parser);
        if (span_is(text, ".target")) {
            parse_later_target(parser);
            return 0;
        }
    } else if (first.kind != '@' && lexer_accept(lexer, ':')) {
        struct span next = text_of(parser, lexer_peek(lexer));

        statement->kind = span_is(next, ".branchtargets") ? STATEMENT_TARGETS : STATEMENT_LABEL;
        if (statement->kind == STATEMENT_LABEL)
            return 0;
    } else {
        statement->kind = classify(text);
        statement->synchronises = synchronises(text);
    }
    return lexer_finish_statement(lexer) ? 0 : malformed(parser, "a statement never ends");
}

/* Compilers put an exit after a trap or a failed assertion, where no thread gets to it. */
static void note_effects(struct parser *parser, struct function *function,
                         const struct statement *statement, bool *dying)
{
    struct span opcode = span_skip(parser->module->text, statement->opcode);

    if (statement->kind == STATEMENT_LEAVE && span_starts_with(opcode, "exit") && !*dying)
        function->exits = true;
    if (statement->kind == STATEMENT_CALL)
        function->calls = true;
    if (statement->kind == STATEMENT_PLAIN)
        function->sets_registers |= span_starts_with(opcode, "setmaxnreg");
    if (statement->kind >= STATEMENT_LABEL)
        *dying = !statement_is_guarded(statement) &&
                 (span_starts_with(opcode, "trap;") ||
                  (statement->kind == STATEMENT_CALL &&
                   span_is(ptx_callee(parser->module, statement), "__assertfail")));
}

static int parse_body(struct parser *parser, struct function *function)
{
    struct ptx_module *module = parser->module;
    struct token token = {.kind = '{'};
    uint32_t scope = PTX_NONE;
    unsigned depth = 0;
    bool dying = false;

    function->first_statement = module->statements.count;
    for (;; token = lexer_next(&parser->lexer)) {
        struct statement statement = {.scope = scope};
        int error;

        if (token.kind == '{') {
            if (++depth > PTX_DEEPEST_NESTING)
                return fault_set(parser->fault, EFBIG,
                                 "its PTX nests scopes deeper than the limit of %d",
                                 PTX_DEEPEST_NESTING);
            if (!array_push(&module->scope_parents, scope))
                return -ENOMEM;
            scope = module->scope_parents.count - 1;
        } else if (token.kind == '}') {
            if (--depth == 0)
                break;
            scope = module->scope_parents.items[scope];
        } else if (token.kind != ';') {
            error = parse_statement(parser, token, &statement);
            if (error)
                return error;
            statement.end = parser->lexer.at;
            function->synchronises |= statement.synchronises;
            note_effects(parser, function, &statement, &dying);
            if (!array_push(&module->statements, statement))
                return -ENOMEM;
        }
    }
    function->body_end = token.start;
    function->statement_count = module->statements.count - function->first_statement;
    module->any_function_exits |= function->exits && !function->is_kernel;
    return table_insert(&module->by_name, hash_bytes(0, function->name), module->functions.count) &&
                   array_push(&module->functions, *function)
               ? 0
               : -ENOMEM;
}

static uint32_t parse_block_size(struct parser *parser)
{
    uint64_t size = 1, factor = 0;

    do {
        size *= lexer_number(&parser->lexer, &factor) ? factor : 0;
    } while (lexer_accept(&parser->lexer, ','));
    return size;
}

static struct directive parse_directive(struct parser *parser, struct token name)
{
    uint64_t value = 0;

    lexer_number(&parser->lexer, &value);
    return (struct directive){name.start, parser->lexer.at, value};
}

static int parse_function(struct parser *parser, struct function function)
{
    int parentheses = 0;

    for (;;) {
        struct token token = lexer_next(&parser->lexer);
        struct span text = text_of(parser, token);

        parentheses += (token.kind == '(') - (token.kind == ')');
        if (token.kind == TOKEN_END || token.kind == TOKEN_BROKEN || token.kind == '}')
            return malformed(parser, "a function's heading never ends");
        if (token.kind == ';') /* Only declared. */
            return 0;
        if (token.kind == '{') {
            function.body = token.start;
            return function.name.size ? parse_body(parser, &function)
                                      : malformed(parser, "a function has no name");
        }
        if (token.kind != TOKEN_WORD || parentheses)
            continue;
        if (span_is(text, ".pragma"))
            lexer_finish_statement(&parser->lexer);
        else if (span_is(text, ".maxnreg") || span_is(text, ".local_maxnreg"))
            function.most_registers = parse_directive(parser, token);
        else if (span_is(text, ".reqntid"))
            function.block_size = parse_block_size(parser);
        else if (span_is(text, ".minnctapersm"))
            function.fewest_blocks = parse_directive(parser, token);
        else if (text.data[0] != '.' && !function.name.size)
            function.name = text;
    }
}

/* The factor that a word such as .u32 or .v4 adds to a variable's size. */
static uint64_t size_factor(struct span word)
{
    struct lexer digits = {span_skip(word, 2), 0};
    uint64_t number;

    if (word.size < 3 || !lexer_number(&digits, &number))
        return 1;
    return word.data[1] == 'v' ? number : number / 8;
}

static int parse_variable(struct parser *parser, uint32_t start, bool constant)
{
    struct variable variable = {.start = start, .size = 1};
    struct lexer *lexer = &parser->lexer;
    struct token token;
    uint64_t length;

    while ((token = lexer_peek(lexer)).kind != ';' && token.kind != '=' &&
           token.kind != TOKEN_END) {
        struct span text = text_of(parser, lexer_next(lexer));

        if (token.kind == '[' && lexer_number(lexer, &length))
            variable.size *= length;
        else if (token.kind == TOKEN_WORD && text.data[0] == '.')
            variable.size *= size_factor(text);
        else if (token.kind == TOKEN_WORD && (uint8_t)(text.data[0] - '0') > 9)
            variable.name = text;
    }
    if (!lexer_finish_statement(lexer))
        return malformed(parser, "a declaration never ends");
    variable.end = lexer->at;
    if (constant)
        parser->module->constant_bytes += align_up(variable.size, 16);
    return array_push(&parser->module->variables, variable) ? 0 : -ENOMEM;
}

static int parse_declaration(struct parser *parser, struct token token)
{
    struct function function = {0};
    uint32_t start = token.start;
    struct span word = text_of(parser, token);

    while (span_is(word, ".visible") || span_is(word, ".extern") || span_is(word, ".weak") ||
           span_is(word, ".common")) {
        function.is_weak |= span_is(word, ".weak");
        word = text_of(parser, lexer_next(&parser->lexer));
    }
    if (!span_starts_with(word, "."))
        return malformed(parser, "expected a directive");
    function.is_kernel = span_ends_with(word, ".entry");
    if (function.is_kernel || span_ends_with(word, ".func"))
        return parse_function(parser, function);
    return parse_variable(parser, start, word_has_stem(word, ".const"));
}

static int parse_section(struct parser *parser)
{
    struct span name = text_of(parser, lexer_next(&parser->lexer));
    struct token token;
    uint32_t start;
    struct span inside;

    if (!lexer_accept(&parser->lexer, '{'))
        return malformed(parser, "a section has no body");
    start = parser->lexer.at;
    while ((token = lexer_next(&parser->lexer)).kind != '}')
        if (token.kind == TOKEN_END)
            return malformed(parser, "a section never ends");
    inside = span_of(parser->lexer.text.data + start, token.start - start);
    if (span_is(name, ".debug_str"))
        parser->module->debug_strings = inside;
    else if (span_is(name, ".debug_info"))
        parser->module->debug_info = inside;
    else if (span_is(name, ".debug_abbrev"))
        parser->module->debug_abbreviations = inside;
    return 0;
}

static bool accept_word(struct parser *parser, const char *word)
{
    return span_is(text_of(parser, lexer_peek(&parser->lexer)), word) &&
           lexer_accept(&parser->lexer, TOKEN_WORD);
}

static int parse_header(struct parser *parser)
{
    struct ptx_module *module = parser->module;
    struct lexer *lexer = &parser->lexer;
    uint64_t address_size = 0;

    if (!accept_word(parser, ".version"))
        return malformed(parser, "expected .version");
    module->version_token = lexer_next(lexer);
    module->version = digits_of(text_of(parser, module->version_token));
    if (!accept_word(parser, ".target"))
        return malformed(parser, "expected .target");
    do {
        module->architecture = parse_target(parser);
    } while (accept_word(parser, ".target"));
    /* Without the directive, addresses are as wide as the host's. */
    if (accept_word(parser, ".address_size") &&
        (!lexer_number(lexer, &address_size) || address_size != 64))
        return fault_set(parser->fault, ENOTSUP, "its PTX does not have 64-bit addresses");
    module->header_end = lexer->at;
    return 0;
}

int ptx_parse(struct ptx_module *module, struct span text, struct fault *fault)
{
    struct parser parser = {module, {text, 0}, fault};
    struct token token;
    int error;

    *module = (struct ptx_module){.text = text};
    if (text.size > PTX_LARGEST_MODULE)
        return fault_set(fault, EFBIG, "its PTX is larger than the limit of %d MiB",
                         (int)(PTX_LARGEST_MODULE / MIB));
    error = parse_header(&parser);
    while (!error && (token = lexer_next(&parser.lexer)).kind != TOKEN_END) {
        struct span word = text_of(&parser, token);

        if (span_is(word, ".file"))
            error = parse_file(&parser);
        else if (span_is(word, ".section"))
            error = parse_section(&parser);
        else if (span_is(word, ".loc"))
            skip_location(&parser.lexer);
        else if (token.kind != ';')
            error = parse_declaration(&parser, token);
    }
    return error;
}

const struct function *ptx_find_function(const struct ptx_module *module, struct span name)
{
    struct table_search search = table_search(&module->by_name, hash_bytes(0, name));
    uint32_t position;

    while (table_next(&search, &position))
        if (span_equal(module->functions.items[position].name, name))
            return &module->functions.items[position];
    return NULL;
}

void ptx_module_free(struct ptx_module *module)
{
    free(module->functions.items);
    free(module->statements.items);
    free(module->scope_parents.items);
    free(module->variables.items);
    free(module->files.items);
    table_free(&module->by_name);
}
