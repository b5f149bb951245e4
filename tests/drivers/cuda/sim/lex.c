#include <ctype.h>
#include <stdlib.h>

#include "tests/drivers/cuda/sim/program.h"

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (isspace((unsigned char)*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");

            at = end ? end + 2 : strchr(at, '\0');
        } else {
            return at;
        }
    }
}

void lex_next(struct lexer *lexer)
{
    const char *start = skip_blanks(lexer->next), *end = *start ? start + 1 : start;

    if (*start == '"') {
        end = strchrnul(end, '"');
        end += *end != '\0';
    } else if (*start == '.') {
        while (in_word(*end))
            end++;
    } else if (in_word(*start)) {
        while (in_word(*end) || *end == '.' || (end[0] == ':' && end[1] == ':'))
            end += *end == ':' ? 2 : 1;
    }
    lexer->token = span_of(start, end - start);
    lexer->next = end;
}

struct span lex_take(struct lexer *lexer)
{
    struct span token = lexer->token;

    if (!token.size)
        lex_fail(lexer, "the text ends early");
    lex_next(lexer);
    return token;
}

bool lex_accept(struct lexer *lexer, const char *token)
{
    if (!span_is(lexer->token, token))
        return false;
    lex_next(lexer);
    return true;
}

void lex_fail(struct lexer *lexer, const char *problem)
{
    if (!lexer->failed)
        fault_describe(lexer->fault, "%s at \"%.60s\"", problem, (const char *)lexer->token.data);
    lexer->failed = true;
    lexer->next += strlen(lexer->next);
    lex_next(lexer);
}

void lex_expect(struct lexer *lexer, const char *token)
{
    if (!lex_accept(lexer, token))
        lex_fail(lexer, "syntax error");
}

void lex_skip_past(struct lexer *lexer, const char *token)
{
    while (!lexer->failed && !span_is(lex_take(lexer), token))
        continue;
}

void lex_skip_line(struct lexer *lexer)
{
    lexer->next = strchrnul(lexer->next, '\n');
    lex_next(lexer);
}

bool lex_at_number(const struct lexer *lexer)
{
    return lexer->token.size && (isdigit(*lexer->token.data) || *lexer->token.data == '-');
}

uint64_t lex_number(struct lexer *lexer, struct type type)
{
    bool negative = lex_accept(lexer, "-");
    struct span token = lexer->token;
    const char *text = (const char *)token.data;
    uint64_t value;

    if (!lex_at_number(lexer)) {
        lex_fail(lexer, "a number is missing");
        return 0;
    }
    lex_next(lexer);
    if (text[0] == '0' && (tolower(text[1]) == 'f' || tolower(text[1]) == 'd')) {
        struct type written = {'f', tolower(text[1]) == 'f' ? 32 : 64};

        value = strtoull(text + 2, NULL, 16) ^ ((uint64_t)negative << (written.bits - 1));
        if (type.kind == 'f' && type.bits != written.bits)
            return bits_of_real(real_of_bits(value, written), type);
        return value;
    }
    if (memchr(text, '.', token.size))
        return bits_of_real(strtod(text, NULL) * (negative ? -1 : 1), type);
    value = strtoull(text, NULL, 0);
    return negative ? -value : value;
}

int word_position(struct span word, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && word.size; i++) {
        if (names[i][0] == (char)word.data[0] && span_is(word, names[i]))
            return (int)i;
    }
    return -1;
}

struct type type_named(struct span word)
{
    static const char *const widths[] = {"8", "16", "32", "64"};
    int width = word_position(span_skip(word, 1), widths, COUNT_OF(widths));

    if (span_is(word, "pred"))
        return (struct type){'b', 1};
    if (width < 0 || !strchr(width < 2 ? "bus" : "busf", word.data[0]))
        return (struct type){0};
    return (struct type){(char)word.data[0], 8 << width};
}
