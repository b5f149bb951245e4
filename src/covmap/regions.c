#include "covmap/regions.h"

#include <errno.h>
#include <stdlib.h>

#include "covmap/cursor.h"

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

static uint32_t check_term(struct cursor *cursor, const struct region_map *map, uint32_t term)
{
    cursor->failed |= TERM_TAG(term) > TERM_COUNTER && TERM_INDEX(term) >= map->expressions.count;
    return term;
}

static void take_region(struct cursor *cursor, const struct region_map *map, uint32_t *line,
                        struct region *region)
{
    uint32_t first = cursor_take(cursor), start_column, lines, end_column;

    if (TERM_TAG(first) != TERM_ZERO) {
        region->terms[0] = check_term(cursor, map, first);
    } else if (first & EXPANSION_BIT) {
        region->kind = REGION_EXPANSION;
        region->details[0] = first >> 3;
        cursor->failed |= first >> 3 >= map->files.count;
    } else if (first >> 3 < COUNT_OF(operands)) {
        region->kind = first >> 3;
        for (int i = 0; i < operands[region->kind].terms; i++)
            region->terms[i] = check_term(cursor, map, cursor_take(cursor));
        for (int i = 0; i < operands[region->kind].details; i++)
            region->details[i] = cursor_take(cursor);
    } else {
        cursor->failed = true;
    }
    *line += cursor_take(cursor);
    start_column = cursor_take(cursor);
    lines = cursor_take(cursor);
    end_column = cursor_take(cursor);
    if (end_column & GAP_BIT) {
        region->kind = REGION_GAP;
        end_column &= ~GAP_BIT;
    }
    if (!start_column && !end_column) { /* Whole lines. */
        start_column = 1;
        end_column = END_OF_LINE;
    }
    region->start = POSITION(*line, start_column);
    region->end = POSITION(*line + lines, end_column);
}

int region_map_decode(struct span bytes, struct region_map *map, struct fault *fault)
{
    struct cursor cursor = {bytes, false};
    uint32_t count = cursor_take_count(&cursor);

    if (!array_reset(&map->files, count))
        return -ENOMEM;
    for (size_t i = 0; i < map->files.count; i++)
        map->files.items[i] = cursor_take(&cursor);
    count = cursor_take_count(&cursor);
    if (!array_reset(&map->expressions, count))
        return -ENOMEM;
    for (size_t i = 0; i < 2 * map->expressions.count; i++)
        map->expressions.items[i / 2].terms[i % 2] = check_term(&cursor, map, cursor_take(&cursor));
    for (uint32_t file = 0; file < map->files.count; file++) {
        uint32_t line = 0;

        for (count = cursor_take_count(&cursor); count && !cursor.failed; count--) {
            struct region region = {.file = file};

            take_region(&cursor, map, &line, &region);
            if (!array_push(&map->regions, region))
                return -ENOMEM;
        }
    }
    if (cursor.failed || !map->regions.count)
        return fault_set(fault, EINVAL, "a function's coverage mapping is damaged");
    return 0;
}

static void encode_region(const struct region *region, uint32_t line, struct buffer *out)
{
    bool whole_lines = (uint32_t)region->end == END_OF_LINE;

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
    buffer_append_uleb(out, POSITION_LINE(region->start) - line);
    buffer_append_uleb(out, whole_lines ? 0 : (uint32_t)region->start);
    buffer_append_uleb(out, POSITION_LINE(region->end) - POSITION_LINE(region->start));
    buffer_append_uleb(out, (whole_lines ? 0 : (uint32_t)region->end) |
                                (region->kind == REGION_GAP ? GAP_BIT : 0));
}

void region_map_encode(const struct region_map *map, uint32_t file_offset, struct buffer *out)
{
    size_t next = 0;

    buffer_append_uleb(out, map->files.count);
    for (size_t i = 0; i < map->files.count; i++)
        buffer_append_uleb(out, map->files.items[i] + file_offset);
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
            line = POSITION_LINE(map->regions.items[next].start);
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
