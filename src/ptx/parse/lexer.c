#include "ptx/parse/lexer.h"

static bool is_word_character(uint8_t c)
{
    return (uint8_t)((c | 0x20) - 'a') < 26 || (uint8_t)(c - '0') < 10 || c == '.' || c == '%' ||
           c == '_' || c == '$';
}

static uint32_t find(struct span text, uint32_t at, const char *wanted)
{
    const uint8_t *found = memmem(text.data + at, text.size - at, wanted, strlen(wanted));

    return found ? (uint32_t)(found - text.data) : (uint32_t)text.size;
}

static uint8_t character_at(struct span text, uint32_t at)
{
    return at < text.size ? text.data[at] : 0;
}

/* False if a comment never ends. */
static bool skip_blanks(struct lexer *lexer)
{
    struct span text = lexer->text;
    uint32_t at = lexer->at;

    while (at < text.size) {
        uint8_t c = text.data[at];

        if (c <= ' ') {
            at++;
        } else if (c == '#' || (c == '/' && character_at(text, at + 1) == '/')) {
            at = find(text, at, "\n");
        } else if (c == '/' && character_at(text, at + 1) == '*') {
            at = find(text, at + 2, "*/");
            if (at == text.size) {
                lexer->at = at;
                return false;
            }
            at += 2;
        } else {
            break;
        }
    }
    lexer->at = at;
    return true;
}

static uint32_t word_end(struct span text, uint32_t at)
{
    for (;;) {
        while (at < text.size && is_word_character(text.data[at]))
            at++;
        /* As in ld.shared::cta. A single colon ends a label. */
        if (character_at(text, at) != ':' || character_at(text, at + 1) != ':')
            return at;
        at += 2;
    }
}

struct token lexer_next(struct lexer *lexer)
{
    bool whole = skip_blanks(lexer);
    struct token token = {whole ? TOKEN_END : TOKEN_BROKEN, lexer->at, lexer->at};
    struct span text = lexer->text;

    if (token.start == text.size)
        return token;
    token.kind = text.data[token.start];
    token.end++;
    if (is_word_character(token.kind)) {
        token.kind = TOKEN_WORD;
        token.end = word_end(text, token.end);
    } else if (token.kind == '"') {
        while (token.end < text.size && text.data[token.end] != '"')
            token.end += text.data[token.end] == '\\' ? 2 : 1;
        token.kind = token.end < text.size ? TOKEN_STRING : TOKEN_BROKEN;
        token.end = token.end < text.size ? token.end + 1 : text.size;
    }
    lexer->at = token.end;
    return token;
}

struct token lexer_peek(const struct lexer *lexer)
{
    struct lexer copy = *lexer;

    return lexer_next(&copy);
}

bool lexer_accept(struct lexer *lexer, int kind)
{
    struct lexer copy = *lexer;

    if (lexer_next(&copy).kind != kind)
        return false;
    *lexer = copy;
    return true;
}

bool lexer_finish_statement(struct lexer *lexer)
{
    for (uint32_t at = lexer->at; at < lexer->text.size;) {
        uint8_t c = lexer->text.data[at];

        if (c != ';' && c != '/' && c != '"' && c != '#') {
            at++;
            continue;
        }
        lexer->at = at;
        if (lexer_next(lexer).kind == ';')
            return true;
        at = lexer->at;
    }
    lexer->at = lexer->text.size;
    return false;
}

bool lexer_number(struct lexer *lexer, uint64_t *value)
{
    struct lexer copy = *lexer;
    struct span word = lexer_text(lexer, lexer_next(&copy));
    unsigned base = span_starts_with(word, "0x") || span_starts_with(word, "0X") ? 16
                    : span_starts_with(word, "0")                                ? 8
                                                                                 : 10;
    uint64_t number = 0;

    if (span_ends_with(word, "U"))
        word.size--;
    if (!word.size)
        return false;
    for (size_t i = base == 16 ? 2 : 0; i < word.size; i++) {
        uint8_t c = word.data[i];
        unsigned digit = c <= '9' ? (unsigned)c - '0' : (c | 0x20U) - 'a' + 10;

        if (digit >= base || (c > '9' && digit < 10))
            return false;
        number = number * base + digit;
    }
    *value = number;
    *lexer = copy;
    return true;
}
