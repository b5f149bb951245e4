#include "cc/clang/omp_source.h"

#include <stdio.h>

#include "base/oom.h"
#include "cc/clang/omp_tokens.h"

/* A line marker can give any number. */
#define LINE_LIMIT (UINT32_C(1) << 24)

#define WITHOUT_STATEMENT                                                                          \
    "allocate assumes barrier begin cancel cancellation declare depobj end error flush "           \
    "groupprivate interop nothing requires scan taskwait taskyield threadprivate"

/* Reads ahead over statements. */
struct walk {
    struct lexer lexer;
    uint32_t file, last; /* The latest line that it passed in `file`. */
    bool passed_label;   /* Or the like: a place where clang starts afresh with a new counter. */
};

static struct walk walk_from(const struct lexer *lexer)
{
    return (struct walk){*lexer, lexer->token.file, lexer->token.line, false};
}

static bool is_over(const struct walk *walk)
{
    return walk->lexer.token.kind == TOKEN_END;
}

static void pass(struct walk *walk)
{
    if (walk->lexer.token.file == walk->file && walk->lexer.token.line > walk->last)
        walk->last = walk->lexer.token.line;
    walk->passed_label |= lexer_at(&walk->lexer, "switch goto try");
    lexer_advance(&walk->lexer);
}

static bool pass_if(struct walk *walk, const char *words)
{
    bool found = lexer_at(&walk->lexer, words);

    if (found)
        pass(walk);
    return found;
}

/* One token, or if it is a bracket, all up to its partner. */
static void pass_group(struct walk *walk)
{
    int depth = 0;

    do {
        depth += lexer_at(&walk->lexer, "( [ {") - lexer_at(&walk->lexer, ") ] }");
        pass(walk);
    } while (depth > 0 && !is_over(walk));
}

static bool next_is(const struct lexer *lexer, const char *words)
{
    struct lexer ahead = *lexer;

    lexer_advance(&ahead);
    return lexer_at(&ahead, words);
}

/* From `if` to the end of its condition. False if that is `constexpr` or `consteval`. */
static bool pass_condition(struct walk *walk)
{
    bool is_plain = next_is(&walk->lexer, "(");

    while (pass_if(walk, "if constexpr consteval !"))
        ;
    if (lexer_at(&walk->lexer, "("))
        pass_group(walk);
    return is_plain;
}

static void pass_statement(struct walk *walk)
{
    const struct lexer *lexer = &walk->lexer;

    while (!is_over(walk) && !lexer_at(lexer, "}")) {
        if (lexer->token.kind == TOKEN_DIRECTIVE || (lexer_at(lexer, "[") && next_is(lexer, "[")) ||
            pass_if(walk, "for while switch __attribute__")) {
            pass_group(walk);
        } else if (lexer->token.kind == TOKEN_WORD && next_is(lexer, ":")) {
            pass(walk);
            pass_group(walk);
        } else if (lexer_at(lexer, "if")) {
            pass_condition(walk);
            pass_statement(walk);
            if (!pass_if(walk, "else"))
                return;
        } else if (pass_if(walk, "do")) {
            pass_statement(walk);
        } else if (pass_if(walk, "try") || lexer_at(lexer, "{")) {
            for (pass_group(walk); pass_if(walk, "catch"); pass_group(walk))
                pass_group(walk);
            return;
        } else {
            while (!is_over(walk) && !lexer_at(lexer, "}") && !pass_if(walk, ";"))
                pass_group(walk);
            return;
        }
    }
}

static struct omp_file *file_at(struct omp_source *source, uint32_t file)
{
    while (source->files.count <= file)
        oom_unless(array_push(&source->files, (struct omp_file){0}));
    return &source->files.items[file];
}

static void change_flags(struct omp_file *file, uint32_t first, uint32_t last, unsigned set,
                         unsigned cleared)
{
    if (last >= LINE_LIMIT)
        return;
    while (file->flags.count <= last)
        oom_unless(array_push(&file->flags, 0));
    for (uint32_t line = first; line <= last; line++)
        file->flags.items[line] = (file->flags.items[line] | set) & ~cleared;
}

/* Starts at a directive's name. */
static struct lexer words_of(const struct lexer *directive)
{
    struct lexer words = {.next = (const char *)directive->token.text.data,
                          .paths = directive->paths};

    lexer_advance(&words);
    return words;
}

static bool has_word(const struct lexer *directive, const char *wanted)
{
    for (struct lexer words = words_of(directive);
         words.token.kind != TOKEN_END && words.next <= directive->next; lexer_advance(&words))
        if (lexer_at(&words, wanted))
            return true;
    return false;
}

/* All threads that come to a `critical` or a plain `atomic` run it, just as clang assumes. */
static bool is_miscounted(const struct lexer *directive)
{
    struct lexer words = words_of(directive);

    if (lexer_at(&words, "target"))
        return !next_is(&words, "enter exit update");
    if (lexer_at(&words, "ordered"))
        return !has_word(directive, "depend doacross");
    if (lexer_at(&words, "atomic"))
        return has_word(directive, "compare");
    return !lexer_at(&words, "critical " WITHOUT_STATEMENT);
}

static bool is_known(const struct omp_source *source, const struct directive *directive)
{
    for (size_t i = 0; i < source->directives.count; i++) {
        const struct directive *known = &source->directives.items[i];

        if (directive_holds(known, directive) && directive_holds(directive, known) &&
            !strcmp(known->name, directive->name))
            return true;
    }
    return false;
}

/* Gives where the directive's statement ends in the text, or NULL. */
static const char *add_directive(struct omp_source *source, const struct lexer *lexer)
{
    struct directive directive = {.file = lexer->token.file, .first = lexer->token.line};
    struct lexer words = words_of(lexer);
    struct walk walk = walk_from(lexer);

    pass(&walk);
    if (!is_miscounted(lexer) || lexer_at(&walk.lexer, "}") || is_over(&walk))
        return NULL;
    directive.body = walk.lexer.token.line;
    pass_statement(&walk);
    directive.last = walk.last;
    if (directive.body < directive.first || directive.body > directive.last)
        directive.body = directive.last;
    directive.is_target = lexer_at(&words, "target") && !next_is(&words, "data");
    directive.spoils_function =
        walk.passed_label && lexer_at(&words, "masked master") && !next_is(&words, "taskloop");
    snprintf(directive.name, sizeof(directive.name), "%.*s%s", SPAN_FORMAT(words.token.text),
             lexer_at(&words, "target") && !directive.is_target ? "_data" : "");
    if (has_word(lexer, "if inscan"))
        change_flags(file_at(source, directive.file), directive.first, directive.last,
                     LINE_REPEATED, 0);
    /* A header may be read twice. */
    if (directive.last < LINE_LIMIT && !is_known(source, &directive))
        oom_unless(array_push(&source->directives, directive));
    return (const char *)walk.lexer.token.text.data;
}

static void add_arms(struct omp_file *file, const struct lexer *lexer)
{
    struct walk walk = walk_from(lexer);
    struct arm arm = {.condition = lexer->token.line};

    if (!pass_condition(&walk))
        return;
    arm.condition_end = walk.last;
    for (int i = 0; i == 0 || (i == 1 && pass_if(&walk, "else")); i++) {
        arm.first = walk.lexer.token.line;
        pass_statement(&walk);
        arm.last = walk.last;
        oom_unless(array_push(&file->arms, arm));
    }
}

static void note_header(struct omp_file *file, const struct lexer *lexer)
{
    struct walk walk = walk_from(lexer);

    pass(&walk);
    pass_group(&walk);
    change_flags(file, lexer->token.line + 1, walk.last, LINE_HEADER | LINE_CONTINUED, 0);
}

static unsigned flags_of(const struct lexer *lexer)
{
    if (lexer->token.kind == TOKEN_DIRECTIVE)
        return LINE_CODE | LINE_PRAGMA;
    if (lexer_at(lexer, "{ } ; else do try"))
        return 0;
    if (lexer_at(lexer, "break continue goto return"))
        return LINE_CODE | LINE_EFFECT | LINE_JUMP;
    if (lexer_at(lexer, "for"))
        return LINE_CODE | LINE_EFFECT | LINE_FOR;
    return lexer->token.kind == TOKEN_WORD ? LINE_CODE | LINE_EFFECT : LINE_CODE;
}

/* The `if` of an `atomic compare` is a single instruction, and nothing tells which way it went. */
static void hide_comparisons(struct omp_source *source)
{
    for (size_t i = 0; i < source->directives.count; i++) {
        const struct directive *directive = &source->directives.items[i];

        if (!strcmp(directive->name, "atomic"))
            change_flags(file_at(source, directive->file), directive->body + 1, directive->last, 0,
                         LINE_CODE | LINE_EFFECT);
    }
}

/* What the flags of a token's line depend on. */
struct context {
    struct token previous, discard;
    bool expects_statement;
    const uint8_t *controlled; /* The statement of the latest `if`, `for` or the like. */
};

static bool share_line(const struct token *a, const struct token *b)
{
    return a->line == b->line && a->file == b->file;
}

static void note_token(struct omp_file *file, const struct lexer *lexer, struct context *context)
{
    const struct token *token = &lexer->token;
    unsigned flags = flags_of(lexer);

    if (lexer_at(lexer, "void") && next_is(lexer, ")"))
        context->discard = *token;
    if (!share_line(token, &context->previous) && !context->expects_statement &&
        token->text.data != context->controlled)
        flags |= LINE_CONTINUED;
    change_flags(file, token->line, token->line, flags,
                 share_line(token, &context->discard) ? LINE_EFFECT : 0);
    context->previous = *token;
    context->expects_statement = flags & LINE_PRAGMA || lexer_at(lexer, "; { } : else do");
    if (lexer_at(lexer, "if for while switch")) {
        struct walk walk = walk_from(lexer);

        pass_if(&walk, "for while switch");
        pass_condition(&walk);
        context->controlled = walk.lexer.token.text.data;
    }
}

void omp_source_read(struct omp_source *source, const char *preprocessed)
{
    struct lexer lexer = {.next = preprocessed, .paths = &source->paths};
    const char *governed_until = preprocessed, *end;
    struct context context = {0};

    for (lexer_advance(&lexer); lexer.token.kind != TOKEN_END; lexer_advance(&lexer)) {
        struct omp_file *file = file_at(source, lexer.token.file);

        note_token(file, &lexer, &context);
        if (lexer.token.kind == TOKEN_DIRECTIVE) {
            end = add_directive(source, &lexer);
            if (end && end > governed_until)
                governed_until = end;
        } else if (lexer.next <= governed_until && lexer_at(&lexer, "if")) {
            add_arms(file, &lexer);
        } else if (lexer.next <= governed_until && lexer_at(&lexer, "for")) {
            note_header(file, &lexer);
        }
    }
    hide_comparisons(source);
    file_at(source, source->paths.members.count);
}

void omp_source_free(struct omp_source *source)
{
    for (size_t i = 0; i < source->files.count; i++) {
        free(source->files.items[i].flags.items);
        free(source->files.items[i].arms.items);
    }
    free(source->files.items);
    free(source->directives.items);
    set_free(&source->paths);
}
