#include "cc/clang/omp_tokens.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/oom.h"

static bool in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$' || letter & 0x80;
}

static const char *past_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* What follows `text` and any blanks before it, or NULL if it is not there or `at` is NULL. */
static const char *past(const char *at, const char *text)
{
    size_t size = strlen(text);

    if (!at)
        return NULL;
    at = past_blanks(at);
    return strncmp(at, text, size) != 0 || (in_word(*text) && in_word(at[size])) ? NULL : at + size;
}

static void move_to(struct lexer *lexer, const char *end)
{
    for (; lexer->next < end; lexer->next++)
        lexer->line += *lexer->next == '\n';
}

static void take(struct lexer *lexer, enum token_kind kind, const char *start, const char *end)
{
    lexer->token = (struct token){kind, span_of(start, end - start), lexer->file, lexer->line};
    move_to(lexer, end);
}

/* As in: # 12 "file.c" 2 */
static void read_marker(struct lexer *lexer, const char *at)
{
    struct buffer path = {0};
    char *rest;
    long file;

    lexer->line = strtoul(at, &rest, 10) - 1;
    for (at = past(rest, "\""); at && *at && *at != '"' && *at != '\n'; at++) {
        char letter = *at;

        if (letter == '\\' && strspn(at + 1, "01234567") >= 3) {
            letter = (char)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
            at += 3;
        } else if (letter == '\\' && at[1]) {
            letter = *++at;
        }
        buffer_append(&path, &letter, 1);
    }
    file = set_add(lexer->paths, buffer_span(&path));
    oom_unless(file >= 0 && !path.failed);
    lexer->file = file;
    buffer_free(&path);
}

/* False if the line holds no token. */
static bool take_hash_line(struct lexer *lexer)
{
    const char *at = past_blanks(lexer->next + 1), *end = strchrnul(at, '\n');
    const char *name = past(past(at, "pragma"), "omp");

    if (name)
        take(lexer, TOKEN_DIRECTIVE, past_blanks(name), end);
    else if (isdigit((unsigned char)*at))
        read_marker(lexer, at);
    lexer->next = end;
    return name;
}

/* As in: [[omp::directive(parallel for)]] */
static bool take_attribute(struct lexer *lexer)
{
    const char *at = past(past(lexer->next, "["), "["), *end, *name;
    int depth = 2;

    if (!past(past(at, "omp"), "::") && !past(past(at, "using"), "omp"))
        return false;
    for (end = at; *end && depth; end++)
        depth += (*end == '[') - (*end == ']');
    name = memmem(at, end - at, "directive", strlen("directive"));
    name = past(past(name, "directive"), "(");
    if (name)
        take(lexer, TOKEN_DIRECTIVE, past_blanks(name), end);
    return name;
}

static const char *past_quoted(const char *at)
{
    char quote = *at++;

    while (*at && *at != quote && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

/* `at` is the quote of R"mark(text)mark". */
static const char *past_raw_string(const char *at)
{
    const char *mark = at + 1;
    size_t size = strcspn(mark, "(\n");

    for (at = mark + size; (at = strchr(at, ')')); at++)
        if (!strncmp(at + 1, mark, size) && at[size + 1] == '"')
            return at + size + 2;
    return mark;
}

static void take_word(struct lexer *lexer)
{
    const char *start = lexer->next, *end = start;
    bool is_number = isdigit((unsigned char)*start);

    while (in_word(*end) || (is_number && (*end == '.' || (*end == '\'' && in_word(end[1])))))
        end++;
    take(lexer, is_number ? TOKEN_LITERAL : TOKEN_WORD, start, end);
    if (*end == '"' && lexer_at(lexer, "R LR uR UR u8R"))
        take(lexer, TOKEN_LITERAL, start, past_raw_string(end));
}

void lexer_advance(struct lexer *lexer)
{
    const char *at;

    do
        move_to(lexer, lexer->next + strspn(lexer->next, " \t\n\r\f\v"));
    while (*(at = lexer->next) == '#' && !take_hash_line(lexer));

    if (*at == '#' || (*at == '[' && take_attribute(lexer)))
        return;
    if (!*at)
        take(lexer, TOKEN_END, at, at);
    else if (in_word(*at))
        take_word(lexer);
    else if (*at == '"' || *at == '\'')
        take(lexer, TOKEN_LITERAL, at, past_quoted(at));
    else
        take(lexer, TOKEN_PUNCTUATION, at, at + 1 + (at[0] == ':' && at[1] == ':'));
}

bool lexer_at(const struct lexer *lexer, const char *words)
{
    if (lexer->token.kind != TOKEN_WORD && lexer->token.kind != TOKEN_PUNCTUATION)
        return false;
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size = strcspn(words, " ");
        if (span_equal(lexer->token.text, span_of(words, size)))
            return true;
    }
    return false;
}
