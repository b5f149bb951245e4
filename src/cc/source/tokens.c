#include "cc/source/tokens.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/oom.h"

/* How far to look for the end of template arguments, so that long comparisons take linear time. */
#define LONGEST_ARGUMENTS 2000

struct reader {
    struct tokens *tokens;
    const char *text;
    uint32_t at, size;
    uint32_t file, line, line_start;
    bool from_system;
    ARRAY(bool) is_foreign; /* For each file. */
    struct buffer toolkit;  /* The folder of CUDA's headers, with its slash. */
    ARRAY(uint32_t) open;
};

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

static uint32_t end_of_line(const struct reader *reader)
{
    const char *end = memchr(reader->text + reader->at, '\n', reader->size - reader->at);

    return end ? (uint32_t)(end - reader->text) : reader->size;
}

/* Gives what follows the closing quote. */
static const char *read_path(const char *at, struct buffer *path)
{
    for (; *at && *at != '"' && *at != '\n'; at++) {
        char c = *at;

        if (c == '\\' && strspn(at + 1, "01234567") >= 3) {
            c = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 3;
        } else if (c == '\\' && at[1]) {
            c = *++at;
        }
        buffer_append(path, &c, 1);
    }
    return at;
}

static void enter_file(struct reader *reader, const char *path, bool is_system)
{
    long position = set_add(&reader->tokens->files, span_of_string(path));

    oom_unless(position >= 0);
    reader->file = position;
    if (reader->file < reader->is_foreign.count)
        return;
    /* nvcc includes this before all else. */
    if (!reader->toolkit.size && !strcmp(file_base_name(path), "cuda_runtime.h"))
        buffer_append(&reader->toolkit, path, file_base_name(path) - path);
    oom_unless(array_push(
        &reader->is_foreign,
        is_system || (reader->toolkit.size &&
                      span_starts_with(span_of_string(path), buffer_string(&reader->toolkit)))));
}

/* Follows `# LINE "PATH" FLAGS`, where flag 1 starts a file and 3 stands for system text. */
static void read_directive(struct reader *reader)
{
    const char *at = reader->text + reader->at + 1, *end = reader->text + end_of_line(reader);
    struct buffer path = {0};
    char *rest;

    reader->at = end - reader->text;
    at += strncmp(at, "line", 4) ? 0 : 4;
    at += strspn(at, " \t");
    if (!isdigit((unsigned char)*at))
        return;
    reader->line = strtoul(at, &rest, 10) - 1;
    if (strncmp(rest, " \"", 2) != 0)
        return;
    at = read_path(rest + 2, &path);
    reader->from_system = memchr(at, '3', end - at);
    enter_file(reader, buffer_string(&path), reader->from_system && memchr(at, '1', end - at));
    buffer_free(&path);
}

static void skip_to(struct reader *reader, struct span ending)
{
    const char *from = reader->text + reader->at;
    const char *found = memmem(from, reader->size - reader->at, ending.data, ending.size);

    reader->at = found ? found - reader->text + ending.size : reader->size;
    for (; from < reader->text + reader->at; from++)
        reader->line += *from == '\n';
}

static void skip_raw_string(struct reader *reader)
{
    const char *delimiter = reader->text + reader->at + 1;
    struct buffer ending = {0};

    buffer_printf(&ending, ")%.*s\"", (int)strcspn(delimiter, "(\n"), delimiter);
    oom_unless(!ending.failed);
    skip_to(reader, buffer_span(&ending));
    buffer_free(&ending);
}

static void skip_quoted(struct reader *reader)
{
    char quote = reader->text[reader->at++];

    while (reader->at < reader->size && reader->text[reader->at] != '\n') {
        char c = reader->text[reader->at++];

        if (c == quote)
            break;
        reader->at += c == '\\' && reader->at < reader->size;
    }
}

static void skip_number(struct reader *reader)
{
    for (const char *at = reader->text + reader->at;
         is_name_character(*at) || *at == '.' || (*at == '\'' && is_name_character(at[1])) ||
         ((*at == '+' || *at == '-') && strchr("eEpP", at[-1]));
         at++)
        reader->at++;
}

/* ">>" stays two tokens, since it may close two lists of template arguments. */
static uint32_t punctuator_size(const char *at)
{
    static const char *const longer[] = {
        "<<<", "<<=", ">>=", "<=>", "...", "&&", "||", "::", "->", "<<", "<=", ">=",
        "==",  "!=",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "++", "--"};

    for (size_t i = 0; i < COUNT_OF(longer); i++)
        if (*at == *longer[i] && !strncmp(at, longer[i], strlen(longer[i])))
            return strlen(longer[i]);
    return 1;
}

static enum source_token_kind skip_token(struct reader *reader)
{
    const char *text = reader->text, *first = text + reader->at;

    if (isdigit((unsigned char)*first) || (*first == '.' && isdigit((unsigned char)first[1]))) {
        skip_number(reader);
        return SOURCE_LITERAL;
    }
    while (is_name_character(text[reader->at]))
        reader->at++;
    if (text[reader->at] == '"' && text + reader->at > first && text[reader->at - 1] == 'R') {
        skip_raw_string(reader);
        return SOURCE_LITERAL;
    }
    if (text + reader->at > first)
        return SOURCE_NAME;
    if (*first == '"' || *first == '\'') {
        skip_quoted(reader);
        return SOURCE_LITERAL;
    }
    reader->at += punctuator_size(first);
    return SOURCE_PUNCTUATOR;
}

static bool pair_bracket(struct reader *reader, uint32_t at)
{
    struct source_token *list = reader->tokens->list.items;
    char c = reader->text[list[at].start];
    uint32_t opening;

    if (c == '(' || c == '[' || c == '{')
        oom_unless(array_push(&reader->open, at));
    if (c != ')' && c != ']' && c != '}')
        return true;
    if (!reader->open.count)
        return false;
    opening = reader->open.items[--reader->open.count];
    list[opening].partner = at;
    list[at].partner = opening;
    return reader->text[list[opening].start] == (c == ')' ? '(' : c == ']' ? '[' : '{');
}

static bool read_token(struct reader *reader)
{
    struct tokens *tokens = reader->tokens;
    const struct source_token *last = &tokens->list.items[tokens->list.count - 1];
    struct source_token token = {
        .start = reader->at,
        .file = reader->file,
        .line = reader->line,
        .column = reader->at - reader->line_start + 1,
        .partner = tokens->list.count,
        .from_system = reader->from_system,
    };

    token.kind = skip_token(reader);
    token.end = reader->at;
    if (reader->is_foreign.items[reader->file])
        return true;
    /* GCC starts the line anew around a system header's macro. */
    if (last->file == token.file && last->line == token.line && last->column >= token.column)
        token.column = last->column + 1;
    oom_unless(array_push(&tokens->list, token));
    return pair_bracket(reader, token.partner);
}

static void add_empty_token(struct tokens *tokens, uint32_t at)
{
    oom_unless(
        array_push(&tokens->list, (struct source_token){at, at, .partner = tokens->list.count,
                                                        .kind = SOURCE_PUNCTUATOR}));
}

int tokens_read(struct tokens *tokens, struct span text, struct fault *fault)
{
    struct reader reader = {tokens, (const char *)text.data, .size = text.size, .line = 1};
    bool paired = true;

    if (text.size > INT32_MAX)
        return fault_set(fault, EFBIG, "it is larger than 2 GiB once preprocessed");
    tokens->text = text;
    enter_file(&reader, "unnamed source", false);
    add_empty_token(tokens, 0);
    while (paired && reader.at < reader.size) {
        const char *at = reader.text + reader.at;

        if (*at == '\n') {
            reader.line++;
            reader.line_start = ++reader.at;
        } else if (isspace((unsigned char)*at) || !*at) {
            reader.at++;
        } else if (*at == '#') {
            read_directive(&reader);
        } else if (at[0] == '/' && at[1] == '/') {
            reader.at = end_of_line(&reader);
        } else if (at[0] == '/' && at[1] == '*') {
            reader.at += 2;
            skip_to(&reader, span_of_string("*/"));
        } else {
            paired = read_token(&reader);
        }
    }
    add_empty_token(tokens, reader.size);
    paired &= !reader.open.count;
    free(reader.is_foreign.items);
    free(reader.open.items);
    buffer_free(&reader.toolkit);
    return paired ? 0
                  : fault_set(fault, EINVAL, "its brackets do not pair up at %s:%u",
                              set_string(&tokens->files, reader.file), reader.line);
}

void tokens_free(struct tokens *tokens)
{
    free(tokens->list.items);
    set_free(&tokens->files);
}

bool token_is(const struct tokens *tokens, uint32_t at, const char *choices)
{
    struct span text = token_text(tokens, at);

    for (const char *end; *choices; choices = end + (*end == ' ')) {
        end = strchrnul(choices, ' ');
        if (span_equal(text, span_of(choices, end - choices)))
            return true;
    }
    return false;
}

static bool touches_previous(const struct tokens *tokens, uint32_t at)
{
    return tokens->list.items[at - 1].end == tokens->list.items[at].start;
}

/*
 * Only a compiler knows which names are templates. Taking `a<b && c>(d)` for one loses two
 * branches. The opposite mistake does not compile, and the function then gets fewer marks.
 */
uint32_t tokens_after_angles(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    bool hugs_name = touches_previous(tokens, at), has_logic = false;
    unsigned depth = 0;

    if (!token_is(tokens, at, "<") || !token_is_name(tokens, at - 1))
        return 0;
    for (unsigned steps = 0; at < end && steps < LONGEST_ARGUMENTS; steps++) {
        if (token_is(tokens, at, "; ) ] }"))
            break;
        has_logic |= token_is(tokens, at, "&& || and or ?") && !token_is(tokens, at + 1, "> , ...");
        depth += token_is(tokens, at, "<") && token_is_name(tokens, at - 1);
        depth -= token_is(tokens, at, ">");
        at = token_after(tokens, at);
        if (depth)
            continue;
        if (tokens->list.items[at].kind == SOURCE_LITERAL)
            break;
        if (!has_logic || at == end || token_is(tokens, at, ":: { ) , ; && || ? : = == !="))
            return at;
        if (hugs_name && touches_previous(tokens, at - 1) &&
            (token_is(tokens, at, "( & *") || !touches_previous(tokens, at)))
            return at;
        break;
    }
    return 0;
}

uint32_t tokens_after_parameters(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    for (unsigned depth = 0; at < end && !token_is(tokens, at, ";");) {
        depth += token_is(tokens, at, "<") && token_is_name(tokens, at - 1);
        depth -= depth && token_is(tokens, at, ">");
        at = token_after(tokens, at);
        if (!depth)
            return at;
    }
    return end;
}

uint32_t tokens_find(const struct tokens *tokens, uint32_t at, uint32_t end, const char *choices)
{
    while (at < end && !token_is(tokens, at, choices))
        at = token_after(tokens, at);
    return at < end ? at : end;
}
