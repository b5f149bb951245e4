#include "cli/region_map.h"

#include <errno.h>

#include "base/compress.h"
#include "base/hash.h"
#include "cli/cli.h"

#define COVMAP_HEADER_SIZE 16
#define COVMAP_VERSION 6
#define COVFUN_HEADER_SIZE 28
#define EXPANSION_BIT 4
#define GAP_BIT (UINT32_C(1) << 31)

/* What follows the first word of a region that is not plain code, by kind. */
static const struct {
    int terms, details;
} operands[] = {
    [REGION_BRANCH] = {2, 0},
    [REGION_DECISION] = {0, 2},
    [REGION_CONDITION] = {2, 3},
};

/* Failure is sticky, and gives zeros. */
struct cursor {
    struct span rest;
    bool failed;
};

struct mapping_entry mapping_entry_decode(struct span bytes)
{
    return (struct mapping_entry){span_uint(bytes, 0, 8), span_uint(bytes, 12, 8),
                                  span_uint(bytes, 20, 8), span_skip(bytes, COVFUN_HEADER_SIZE)};
}

void mapping_entry_encode(const struct mapping_entry *entry, struct buffer *out)
{
    buffer_append(out, &entry->name_ref, 8);
    buffer_append(out, &(uint32_t){entry->map.size}, 4);
    buffer_append(out, &entry->hash, 8);
    buffer_append(out, &entry->files_ref, 8);
    buffer_append_span(out, entry->map);
}

static uint32_t take(struct cursor *cursor)
{
    uint64_t value;

    cursor->failed |= !span_take_uleb(&cursor->rest, &value) || value > UINT32_MAX;
    return cursor->failed ? 0 : value;
}

/* Each item takes a byte at least. */
static uint32_t take_count(struct cursor *cursor)
{
    uint32_t count = take(cursor);

    cursor->failed |= count > cursor->rest.size;
    return cursor->failed ? 0 : count;
}

static uint32_t check_term(struct cursor *cursor, const struct region_map *map, uint32_t term)
{
    cursor->failed |= TERM_TAG(term) > TERM_COUNTER && TERM_INDEX(term) >= map->expressions.count;
    return term;
}

static void take_region(struct cursor *cursor, const struct region_map *map, uint32_t *line,
                        struct region *region)
{
    uint32_t first = take(cursor), start_column, lines, end_column;

    if (TERM_TAG(first) != TERM_ZERO) {
        region->terms[0] = check_term(cursor, map, first);
    } else if (first & EXPANSION_BIT) {
        region->kind = REGION_EXPANSION;
        region->details[0] = first >> 3;
        cursor->failed |= first >> 3 >= map->files.count;
    } else if (first >> 3 < COUNT_OF(operands)) {
        region->kind = first >> 3;
        for (int i = 0; i < operands[region->kind].terms; i++)
            region->terms[i] = check_term(cursor, map, take(cursor));
        for (int i = 0; i < operands[region->kind].details; i++)
            region->details[i] = take(cursor);
    } else {
        cursor->failed = true;
    }
    *line += take(cursor);
    start_column = take(cursor);
    lines = take(cursor);
    end_column = take(cursor);
    if (end_column & GAP_BIT) {
        region->kind = REGION_GAP;
        end_column &= ~GAP_BIT;
    }
    if (!start_column && !end_column) { /* Whole lines. */
        start_column = 1;
        end_column = UINT32_MAX;
    }
    region->start = (uint64_t)*line << 32 | start_column;
    region->end = (uint64_t)(*line + lines) << 32 | end_column;
}

int region_map_decode(struct span bytes, struct region_map *map, struct fault *fault)
{
    struct cursor cursor = {bytes, false};
    uint32_t count = take_count(&cursor);

    cli_need(array_reset(&map->files, count));
    for (size_t i = 0; i < map->files.count; i++)
        map->files.items[i] = take(&cursor);
    count = take_count(&cursor);
    cli_need(array_reset(&map->expressions, count));
    for (size_t i = 0; i < 2 * map->expressions.count; i++)
        map->expressions.items[i / 2].terms[i % 2] = check_term(&cursor, map, take(&cursor));
    for (uint32_t file = 0; file < map->files.count; file++) {
        uint32_t line = 0;

        for (count = take_count(&cursor); count && !cursor.failed; count--) {
            struct region region = {.file = file};

            take_region(&cursor, map, &line, &region);
            cli_need(array_push(&map->regions, region));
        }
    }
    if (cursor.failed || !map->regions.count)
        return fault_set(fault, EINVAL, "a function's coverage mapping is damaged");
    return 0;
}

static void encode_region(const struct region *region, uint32_t line, struct buffer *out)
{
    bool whole_lines = (uint32_t)region->end == UINT32_MAX;

    if (region->kind == REGION_CODE || region->kind == REGION_GAP)
        buffer_append_uleb(out, region->terms[0]);
    else if (region->kind == REGION_EXPANSION)
        buffer_append_uleb(out, region->details[0] << 3 | EXPANSION_BIT);
    else
        buffer_append_uleb(out, region->kind << 3);
    for (int i = 0; i < operands[region->kind].terms; i++)
        buffer_append_uleb(out, region->terms[i]);
    for (int i = 0; i < operands[region->kind].details; i++)
        buffer_append_uleb(out, region->details[i]);
    buffer_append_uleb(out, PLACE_LINE(region->start) - line);
    buffer_append_uleb(out, whole_lines ? 0 : (uint32_t)region->start);
    buffer_append_uleb(out, PLACE_LINE(region->end) - PLACE_LINE(region->start));
    buffer_append_uleb(out, (whole_lines ? 0 : (uint32_t)region->end) |
                                (region->kind == REGION_GAP ? GAP_BIT : 0));
}

void region_map_encode(const struct region_map *map, struct buffer *out)
{
    size_t next = 0;

    buffer_append_uleb(out, map->files.count);
    for (size_t i = 0; i < map->files.count; i++)
        buffer_append_uleb(out, map->files.items[i] + 1);
    buffer_append_uleb(out, map->expressions.count);
    for (size_t i = 0; i < 2 * map->expressions.count; i++)
        buffer_append_uleb(out, map->expressions.items[i / 2].terms[i % 2]);
    for (uint32_t file = 0; file < map->files.count; file++) {
        uint32_t line = 0;
        size_t end = next;

        while (end < map->regions.count && map->regions.items[end].file == file)
            end++;
        buffer_append_uleb(out, end - next);
        for (; next < end; next++) {
            encode_region(&map->regions.items[next], line, out);
            line = PLACE_LINE(map->regions.items[next].start);
        }
    }
}

void region_map_free(struct region_map *map)
{
    free(map->files.items);
    free(map->expressions.items);
    free(map->regions.items);
    *map = (struct region_map){0};
}

/* The first path is the compiler's folder, which the relative ones start from. */
static void take_paths(struct cursor *cursor, uint32_t count, struct buffer *paths)
{
    struct span folder = {0}, path = {0};

    for (uint32_t i = 0; i < count && !cursor->failed; i++) {
        uint32_t size = take(cursor);

        cursor->failed |= !span_take(&cursor->rest, size, &path);
        if (folder.size && !span_starts_with(path, "/"))
            buffer_printf(paths, "%.*s/", SPAN_FORMAT(folder));
        buffer_printf(paths, "%.*s", (int)path.size, path.size ? (const char *)path.data : "");
        buffer_append_zeros(paths, 1);
        if (i == 0)
            folder = path;
    }
}

int file_list_decode(struct span entry, uint64_t *files_ref, struct buffer *paths,
                     struct fault *fault)
{
    struct cursor cursor = {span_skip(entry, COVMAP_HEADER_SIZE), false};
    uint32_t version = span_uint(entry, 12, 4), count, size, packed_size;
    struct buffer unpacked = {0};
    int error = 0;

    if (version != COVMAP_VERSION)
        return fault_set(fault, ENOTSUP, "coverage mapping version %u is not supported (%d is)",
                         version + 1, COVMAP_VERSION + 1);
    *files_ref = hash_md5(cursor.rest);
    count = take(&cursor);
    size = take(&cursor);
    packed_size = take(&cursor);
    if (packed_size) {
        error = decompress(COMPRESSION_ZLIB, cursor.rest, size, &unpacked, fault);
        cursor.rest = buffer_span(&unpacked);
    }
    if (!error)
        take_paths(&cursor, count, paths);
    buffer_free(&unpacked);
    cli_need(!paths->failed);
    return cursor.failed ? fault_set(fault, EINVAL, "its list of source files is damaged") : error;
}

uint64_t file_list_encode(const struct set *paths, struct buffer *out)
{
    struct buffer names = {0}, list = {0};
    uint64_t files_ref;

    buffer_append_uleb(&names, 0);
    for (size_t i = 0; i < paths->members.count; i++) {
        buffer_append_uleb(&names, paths->members.items[i].size);
        buffer_append_span(&names, paths->members.items[i]);
    }
    buffer_append_uleb(&list, paths->members.count + 1);
    buffer_append_uleb(&list, names.size);
    buffer_append_uleb(&list, 0);
    buffer_append_span(&list, buffer_span(&names));
    cli_need(!names.failed && !list.failed);

    buffer_append(out, (uint32_t[]){0, list.size, 0, COVMAP_VERSION}, COVMAP_HEADER_SIZE);
    buffer_append_span(out, buffer_span(&list));
    files_ref = hash_md5(buffer_span(&list));
    buffer_free(&names);
    buffer_free(&list);
    return files_ref;
}
