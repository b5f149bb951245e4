#include "ptx/lines/debug_loc.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "profile/filters.h"

static bool add_label(struct debug_locs *locs, struct span name)
{
    return array_reserve(&locs->label_offsets, 1) &&
           (set_find(&locs->labels, name) >= 0 ||
            (set_add(&locs->labels, name) >= 0 &&
             array_push(&locs->label_offsets, locs->strings.size)));
}

static bool note_system_files(struct debug_locs *locs)
{
    struct buffer path = {0};
    bool kept = true;

    for (size_t i = 0; i < locs->module->files.count && kept; i++) {
        uint32_t number = locs->module->files.items[i].number;

        buffer_truncate(&path, 0);
        if (debug_locs_path(locs, number, &path) &&
            filters_call_system_source(buffer_string(&path)))
            kept = set_add(&locs->system_files, span_of(&number, sizeof(number))) >= 0;
    }
    buffer_free(&path);
    return kept;
}

int debug_locs_open(struct debug_locs *locs, const struct ptx_module *module)
{
    struct lexer lexer = {module->debug_strings, 0};
    bool kept = add_label(locs, span_of_string(".debug_str"));
    struct token token;
    uint64_t byte;

    locs->module = module;
    while (kept) {
        if (lexer_number(&lexer, &byte))
            buffer_append(&locs->strings, &(uint8_t){byte}, 1);
        else if ((token = lexer_next(&lexer)).kind == TOKEN_END)
            break;
        else if (token.kind == TOKEN_WORD && lexer_accept(&lexer, ':'))
            kept = add_label(locs, lexer_text(&lexer, token));
    }
    return kept && note_system_files(locs) ? buffer_status(&locs->strings) : -ENOMEM;
}

void debug_locs_close(struct debug_locs *locs)
{
    buffer_free(&locs->strings);
    set_free(&locs->labels);
    set_free(&locs->system_files);
    free(locs->label_offsets.items);
    free(locs->copies.items);
    free(locs->latest.items);
    table_free(&locs->copies_by_call);
    table_free(&locs->latest_by_position);
}

int debug_locs_begin_function(struct debug_locs *locs, const struct function *function)
{
    locs->copies.count = locs->latest.count = 0;
    table_free(&locs->copies_by_call);
    table_free(&locs->latest_by_position);
    return array_push(&locs->copies, (struct inlined_copy){.name = function->name}) ? 0 : -ENOMEM;
}

static struct debug_loc read_position(struct lexer *lexer)
{
    uint64_t numbers[3] = {0};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        lexer_number(lexer, &numbers[i]);
    return (struct debug_loc){.file = numbers[0], .line = numbers[1], .column = numbers[2]};
}

struct debug_loc debug_loc_read(const struct ptx_module *module, const struct statement *location)
{
    struct lexer lexer = {span_of(module->text.data, location->end), location->start};

    lexer_next(&lexer);
    return read_position(&lexer);
}

static struct span read_name(const struct debug_locs *locs, struct lexer *lexer)
{
    long label = set_find(&locs->labels, lexer_text(lexer, lexer_next(lexer)));
    uint64_t offset = 0;
    struct span name;

    if (lexer_accept(lexer, '+'))
        lexer_number(lexer, &offset);
    name = span_skip(buffer_span(&locs->strings),
                     label < 0 ? UINT64_MAX : locs->label_offsets.items[label] + offset);
    return span_of_string(name.size && name.data[0] ? (const char *)name.data : "inlined");
}

static uint64_t hash_position(struct debug_loc loc)
{
    return hash_mix((uint64_t)loc.file << 32 | loc.line, loc.column + 1);
}

static bool same_position(struct debug_loc a, struct debug_loc b)
{
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

static struct debug_loc *find_latest(const struct debug_locs *locs, struct debug_loc position)
{
    struct table_search search = table_search(&locs->latest_by_position, hash_position(position));
    uint32_t at;

    while (table_next(&search, &at))
        if (same_position(locs->latest.items[at], position))
            return &locs->latest.items[at];
    return NULL;
}

static int find_copy(struct debug_locs *locs, struct inlined_copy wanted, uint32_t *number)
{
    uint64_t hash =
        hash_mix(hash_position(wanted.call) + wanted.call.copy, (uintptr_t)wanted.name.data);
    struct table_search search = table_search(&locs->copies_by_call, hash);

    while (table_next(&search, number)) {
        const struct inlined_copy *copy = &locs->copies.items[*number];

        if (copy->name.data == wanted.name.data && copy->call.copy == wanted.call.copy &&
            same_position(copy->call, wanted.call))
            return 0;
    }
    *number = locs->copies.count;
    return array_push(&locs->copies, wanted) && table_insert(&locs->copies_by_call, hash, *number)
               ? 0
               : -ENOMEM;
}

/* The file whose path ends with this name, or 0. */
static uint32_t find_file(const struct debug_locs *locs, struct span name)
{
    const struct ptx_module *module = locs->module;

    for (size_t i = 0; i < module->files.count; i++) {
        struct span path = module->files.items[i].quoted_path;

        if (path.size >= name.size + 2 && strchr("/\"", path.data[path.size - name.size - 2]) &&
            span_equal(span_of(path.data + path.size - name.size - 1, name.size), name))
            return module->files.items[i].number;
    }
    return 0;
}

/* Of "FILE:LINE:COLUMN ...", where the column may be missing. */
static struct debug_loc read_call(const struct debug_locs *locs, struct span text)
{
    const uint8_t *colon = memchr(text.data, ':', text.size);
    struct debug_loc call = {0};
    uint32_t *number = &call.line;

    if (!colon)
        return call;
    call.file = find_file(locs, span_of(text.data, colon - text.data));
    for (size_t at = colon - text.data + 1; at < text.size && text.data[at] != ' '; at++) {
        if (text.data[at] == ':')
            number = &call.column;
        else
            *number = *number * 10 + (text.data[at] - '0');
    }
    return call;
}

/*
 * Triton writes no "inlined_at", and no names. The calls are in a comment after the directive,
 * innermost first: "// k.py:5:18 @[ k.py:9:4 @[ k.py:20:8 ] ]".
 */
static int follow_comment(struct debug_locs *locs, const struct statement *location, uint32_t *copy)
{
    static const char name[] = "(inlined functions)";
    struct span rest = span_skip(locs->module->text, location->start);
    const uint8_t *end = rest.size ? memchr(rest.data, '\n', rest.size) : NULL;

    for (size_t size = end ? (size_t)(end - rest.data) : rest.size, at = size; at-- > 0;) {
        struct span tail = span_of(rest.data + at, size - at);
        struct debug_loc call;

        if (!span_starts_with(tail, "@[ "))
            continue;
        call = read_call(locs, span_skip(tail, 3));
        call.copy = *copy;
        if (!call.file)
            call.line = 0;
        if (find_copy(locs, (struct inlined_copy){span_of_string(name), call}, copy))
            return -ENOMEM;
    }
    return 0;
}

/* "inlined_at" names only the position of the call; its copy is that of the last .loc there. */
int debug_locs_follow(struct debug_locs *locs, const struct statement *location,
                      struct debug_loc *loc)
{
    struct lexer lexer = {span_of(locs->module->text.data, location->end), location->start};
    struct inlined_copy inlined = {0};
    struct debug_loc *latest;

    lexer_next(&lexer);
    *loc = read_position(&lexer);
    while (lexer_accept(&lexer, ',')) {
        if (span_is(lexer_text(&lexer, lexer_next(&lexer)), "function_name"))
            inlined.name = read_name(locs, &lexer);
        else
            inlined.call = read_position(&lexer);
    }
    if (inlined.name.size) {
        latest = find_latest(locs, inlined.call);
        inlined.call.copy = latest ? latest->copy : 0;
        if (find_copy(locs, inlined, &loc->copy))
            return -ENOMEM;
    } else if (follow_comment(locs, location, &loc->copy)) {
        return -ENOMEM;
    }

    latest = find_latest(locs, *loc);
    if (latest)
        *latest = *loc;
    else if (!table_insert(&locs->latest_by_position, hash_position(*loc), locs->latest.count) ||
             !array_push(&locs->latest, *loc))
        return -ENOMEM;
    return 0;
}

/* Compilers write what is not ASCII as octal escapes. */
static void append_unquoted(struct span quoted, struct buffer *out)
{
    for (size_t i = 1; i + 1 < quoted.size; i++) {
        uint8_t c = quoted.data[i];

        if (c == '\\' && (uint8_t)(quoted.data[i + 1] - '0') < 8) {
            c = 0;
            for (int digits = 0; digits < 3 && (uint8_t)(quoted.data[i + 1] - '0') < 8; digits++)
                c = c * 8 + quoted.data[++i] - '0';
        } else if (c == '\\') {
            c = quoted.data[++i];
        }
        buffer_append(out, &c, 1);
    }
}

bool debug_locs_path(const struct debug_locs *locs, uint32_t number, struct buffer *path)
{
    const struct ptx_module *module = locs->module;

    for (size_t i = 0; i < module->files.count; i++) {
        /* They are usually numbered in order from 1. */
        const struct source_file *file =
            &module->files.items[(i + number - 1) % module->files.count];

        if (file->number != number)
            continue;
        if (file->quoted_folder.size > 2 && file->quoted_path.data[1] != '/') {
            append_unquoted(file->quoted_folder, path);
            buffer_append_string(path, "/");
        }
        append_unquoted(file->quoted_path, path);
        return true;
    }
    return false;
}

bool debug_locs_is_system(const struct debug_locs *locs, uint32_t file)
{
    return set_find(&locs->system_files, span_of(&file, sizeof(file))) >= 0;
}
