#include "report/source_scan.h"

#include <ctype.h>

#include "base/oom.h"
#include "report/side.h"

struct token {
    struct span text; /* A word, a literal, a directive or one character. Empty at the end. */
    uint32_t line;
};

struct scanner {
    const struct source_text *text;
    struct span rest;
    uint32_t line;
    struct scanned_line *lines;
    bool declares_target; /* Between OpenMP's "declare target" and its end. */
};

/* What has been seen of a declaration outside any body. */
struct declaration {
    uint32_t line;
    int parentheses;
    bool has_parameters, has_arrow, has_initialisers;
    unsigned sides;
    struct span last;
};

static bool is_word_character(uint8_t character)
{
    return isalnum(character) || character == '_' || character >= 0x80;
}

/* The size up to and with `end`, from `from` on; or all of it. */
static size_t size_through(struct span rest, size_t from, struct span end)
{
    const uint8_t *found = memmem(rest.data + from, rest.size - from, end.data, end.size);

    return found ? (size_t)(found - rest.data) + end.size : rest.size;
}

/* A backslash escapes `quote` and the end of a line. */
static size_t size_of_line_through(struct span rest, uint8_t quote)
{
    size_t size = 1;

    while (size < rest.size && rest.data[size] != quote && rest.data[size] != '\n' &&
           rest.data[size] != '\r')
        size += rest.data[size] != '\\'                             ? 1
                : span_starts_with(span_skip(rest, size), "\\\r\n") ? 3
                                                                    : 2;
    return size < rest.size ? size + (rest.data[size] == quote) : rest.size;
}

/* R"END( ... )END" */
static size_t size_of_raw_string(struct span rest, size_t quote_at)
{
    size_t start = size_through(rest, quote_at, span_of_string("("));
    struct buffer end = {0};
    size_t size;

    buffer_printf(&end, ")%.*s\"", start > quote_at + 1 ? (int)(start - quote_at - 2) : 0,
                  rest.data + quote_at + 1);
    size = size_through(rest, start, buffer_span(&end));
    buffer_free(&end);
    return size;
}

static size_t size_of_token(struct span rest)
{
    bool is_number = isdigit(rest.data[0]);
    size_t size = 0;

    if (span_starts_with(rest, "/*"))
        return size_through(rest, 2, span_of_string("*/"));
    if (span_starts_with(rest, "//") || rest.data[0] == '#')
        return size_of_line_through(rest, 0);
    if (rest.data[0] == '"' || rest.data[0] == '\'')
        return size_of_line_through(rest, rest.data[0]);
    if (span_starts_with(rest, "->") || span_starts_with(rest, "::"))
        return 2;
    while (size < rest.size &&
           (is_word_character(rest.data[size]) || (is_number && rest.data[size] == '\'')))
        size++;
    if (size && rest.data[size - 1] == 'R' && span_uint(rest, size, 1) == '"')
        return size_of_raw_string(rest, size);
    return size ? size : 1;
}

static struct token next_token(struct scanner *scanner)
{
    const struct source_text *text = scanner->text;
    struct span token = {0};

    while (scanner->rest.size && !token.size &&
           span_take(&scanner->rest, size_of_token(scanner->rest), &token)) {
        if (isspace(token.data[0]) || span_starts_with(token, "//") ||
            span_starts_with(token, "/*"))
            token.size = 0;
    }
    while (token.size && scanner->line < text->lines.count &&
           text->lines.items[scanner->line].data <= token.data)
        scanner->line++;
    return (struct token){token, scanner->line};
}

static bool is_directive(struct span text)
{
    return span_starts_with(text, "#");
}

static bool starts_target_region(struct span text)
{
    return is_directive(text) && span_contains(text, "omp target") &&
           !span_contains(text, " data") && !span_contains(text, " update");
}

static void mark(struct scanner *scanner, uint32_t first, uint32_t last, unsigned sides)
{
    for (uint32_t line = first; line <= last; line++)
        scanner->lines[line].sides |= sides;
}

/* Reads to the end of a body. With no sides, the braces hold no code. */
static void read_body(struct scanner *scanner, uint32_t line, unsigned sides)
{
    int depth = 1, parentheses = 0;
    /* Of a target region or a device lambda in a host function: how deep it began, or 0. */
    int device_depth = 0, device_parentheses = 0;

    for (struct token token; depth && (token = next_token(scanner)).text.size;) {
        bool closes = span_is(token.text, "}");

        if (!device_depth &&
            (starts_target_region(token.text) || span_is(token.text, "__device__"))) {
            device_depth = depth;
            device_parentheses = parentheses;
        }
        mark(scanner, line, token.line, sides);
        line = token.line;
        if (device_depth && sides)
            mark(scanner, line, line, SIDE_DEVICE);
        depth += span_is(token.text, "{") - closes;
        parentheses += span_is(token.text, "(") - span_is(token.text, ")");
        if (depth <= device_depth && parentheses <= device_parentheses &&
            (closes || span_is(token.text, ";")))
            device_depth = 0;
        scanner->lines[line].is_statement |=
            sides && !is_directive(token.text) && !strchr("{};", token.text.data[0]);
    }
}

static bool precedes_body(const struct declaration *declaration)
{
    static const char *const ends[] = {")",        "}",     "&",   "const",  "noexcept",
                                       "override", "final", "try", "mutable"};

    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (span_is(declaration->last, ends[i]))
            return declaration->has_parameters;
    return declaration->has_arrow;
}

static void read_brace(struct scanner *scanner, struct declaration *declaration)
{
    if (declaration->parentheses ||
        (declaration->has_initialisers && !precedes_body(declaration))) {
        read_body(scanner, declaration->line, 0);
        declaration->last = span_of_string("}");
        return;
    }
    if (precedes_body(declaration))
        read_body(scanner, declaration->line,
                  scanner->declares_target ? SIDE_HOST | SIDE_DEVICE
                  : declaration->sides     ? declaration->sides
                                           : SIDE_HOST);
    *declaration = (struct declaration){0};
}

static void read_declaration_token(struct declaration *declaration, struct span text)
{
    if (span_is(text, "__global__") || span_is(text, "__device__"))
        declaration->sides |= SIDE_DEVICE;
    else if (span_is(text, "__host__"))
        declaration->sides |= SIDE_HOST;
    else if (span_is(text, "("))
        declaration->parentheses++;
    else if (span_is(text, ")") && declaration->parentheses)
        declaration->has_parameters |= !--declaration->parentheses;
    else if (declaration->has_parameters && !declaration->parentheses && span_is(text, "->"))
        declaration->has_arrow = true;
    else if (!declaration->parentheses && span_is(text, ":"))
        declaration->has_initialisers = precedes_body(declaration);
    declaration->last = text;
}

struct scanned_line *source_scan(const struct source_text *text)
{
    struct scanner scanner = {text, .lines = calloc(text->lines.count + 1, sizeof(*scanner.lines))};
    struct declaration declaration = {0};

    oom_unless(scanner.lines);
    if (text->lines.count)
        scanner.rest =
            span_skip(buffer_span(&text->bytes), text->lines.items[0].data - text->bytes.data);
    for (struct token token; (token = next_token(&scanner)).text.size;) {
        if (is_directive(token.text)) {
            if (span_contains(token.text, "declare target") && !span_contains(token.text, "("))
                scanner.declares_target = !span_contains(token.text, "end declare");
            continue;
        }
        declaration.line = declaration.line ? declaration.line : token.line;
        if (span_is(token.text, "{"))
            read_brace(&scanner, &declaration);
        else if (span_is(token.text, ";") || span_is(token.text, "}"))
            declaration = (struct declaration){0};
        else
            read_declaration_token(&declaration, token.text);
    }
    return scanner.lines;
}
