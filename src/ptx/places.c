#include "ptx/places.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

static bool add_label(struct places *places, struct span name)
{
    return array_reserve(&places->label_offsets, 1) &&
           (set_find(&places->labels, name) >= 0 ||
            (set_add(&places->labels, name) >= 0 &&
             array_push(&places->label_offsets, places->strings.size)));
}

int places_open(struct places *places, const struct ptx_module *module)
{
    struct lexer lexer = {module->debug_strings, 0};
    bool kept = add_label(places, span_of_string(".debug_str"));
    struct token token;
    uint64_t byte;

    places->module = module;
    while (kept) {
        if (lexer_number(&lexer, &byte))
            buffer_append(&places->strings, &(uint8_t){byte}, 1);
        else if ((token = lexer_next(&lexer)).kind == TOKEN_END)
            break;
        else if (token.kind == TOKEN_WORD && lexer_accept(&lexer, ':'))
            kept = add_label(places, lexer_text(&lexer, token));
    }
    return kept ? buffer_status(&places->strings) : -ENOMEM;
}

void places_close(struct places *places)
{
    buffer_free(&places->strings);
    set_free(&places->labels);
    free(places->label_offsets.items);
    free(places->copies.items);
    free(places->latest.items);
    table_free(&places->copies_by_call);
    table_free(&places->latest_by_position);
}

int places_begin_function(struct places *places, const struct function *function)
{
    places->copies.count = places->latest.count = 0;
    table_free(&places->copies_by_call);
    table_free(&places->latest_by_position);
    return array_push(&places->copies, (struct copy){.name = function->name}) ? 0 : -ENOMEM;
}

static struct place read_position(struct lexer *lexer)
{
    uint64_t numbers[3] = {0};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        lexer_number(lexer, &numbers[i]);
    return (struct place){0, numbers[0], numbers[1], numbers[2]};
}

static struct span read_name(const struct places *places, struct lexer *lexer)
{
    long label = set_find(&places->labels, lexer_text(lexer, lexer_next(lexer)));
    uint64_t offset = 0;
    struct span name;

    if (lexer_accept(lexer, '+'))
        lexer_number(lexer, &offset);
    name = span_skip(buffer_span(&places->strings),
                     label < 0 ? UINT64_MAX : places->label_offsets.items[label] + offset);
    return span_of_string(name.size && name.data[0] ? (const char *)name.data : "inlined");
}

static uint64_t hash_position(struct place place)
{
    return hash_mix((uint64_t)place.file << 32 | place.line, place.column + 1);
}

static bool same_position(struct place a, struct place b)
{
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

static struct place *find_latest(const struct places *places, struct place position)
{
    struct table_search search = table_search(&places->latest_by_position, hash_position(position));
    uint32_t at;

    while (table_next(&search, &at))
        if (same_position(places->latest.items[at], position))
            return &places->latest.items[at];
    return NULL;
}

static int find_copy(struct places *places, struct copy wanted, uint32_t *number)
{
    uint64_t hash =
        hash_mix(hash_position(wanted.call) + wanted.call.copy, (uintptr_t)wanted.name.data);
    struct table_search search = table_search(&places->copies_by_call, hash);

    while (table_next(&search, number)) {
        const struct copy *copy = &places->copies.items[*number];

        if (copy->name.data == wanted.name.data && copy->call.copy == wanted.call.copy &&
            same_position(copy->call, wanted.call))
            return 0;
    }
    *number = places->copies.count;
    return array_push(&places->copies, wanted) &&
                   table_insert(&places->copies_by_call, hash, *number)
               ? 0
               : -ENOMEM;
}

/* "inlined_at" names only the position of the call; its copy is that of the last .loc there. */
int places_follow(struct places *places, const struct statement *location, struct place *place)
{
    struct lexer lexer = {span_of(places->module->text.data, location->end), location->start};
    struct copy inlined = {0};
    struct place *latest;

    lexer_next(&lexer);
    *place = read_position(&lexer);
    while (lexer_accept(&lexer, ',')) {
        if (span_is(lexer_text(&lexer, lexer_next(&lexer)), "function_name"))
            inlined.name = read_name(places, &lexer);
        else
            inlined.call = read_position(&lexer);
    }
    if (inlined.name.size) {
        latest = find_latest(places, inlined.call);
        inlined.call.copy = latest ? latest->copy : 0;
        if (find_copy(places, inlined, &place->copy))
            return -ENOMEM;
    }

    latest = find_latest(places, *place);
    if (latest)
        *latest = *place;
    else if (!table_insert(&places->latest_by_position, hash_position(*place),
                           places->latest.count) ||
             !array_push(&places->latest, *place))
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

bool places_path(const struct places *places, uint32_t number, struct buffer *path)
{
    const struct ptx_module *module = places->module;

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
