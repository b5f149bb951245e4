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
    uint32_t first = cursor_take(cursor), skipped, start_column, lines, end_column;

    if (TERM_TAG(first) != TERM_ZERO) {
        region->terms[0] = check_term(cursor, map, first);
    } else if (first & EXPANSION_BIT) {
        region->kind = REGION_EXPANSION;
        region->details[0] = first >> 3;
        cursor->failed |= first >> 3 >= map->files.count;
    } else if (first >> 3 < COUNT_OF(operands)) {
        region->kind = first >> 3;
        /* These two are marked by bits of their own. */
        cursor->failed |= region->kind == REGION_EXPANSION || region->kind == REGION_GAP;
        for (int i = 0; i < operands[region->kind].terms; i++)
            region->terms[i] = check_term(cursor, map, cursor_take(cursor));
        for (int i = 0; i < operands[region->kind].details; i++)
            region->details[i] = cursor_take(cursor);
    } else {
        cursor->failed = true;
    }
    skipped = cursor_take(cursor);
    start_column = cursor_take(cursor);
    lines = cursor_take(cursor);
    end_column = cursor_take(cursor);
    cursor->failed |= (uint64_t)*line + skipped + lines > UINT32_MAX;
    *line += skipped;
    if (end_column & GAP_BIT) {
        cursor->failed |= region->kind != REGION_CODE;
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

/* The files of a map, and after them its expressions. */
struct graph {
    ARRAY(struct node {
        size_t first_edge, end_edge; /* In `targets`. */
        size_t users;                /* How many edges lead here. */
    })
    nodes;
    ARRAY(size_t) targets, unused;
};

/* A node's edges are added one after another. */
static void add_edge(struct graph *graph, size_t from, size_t to)
{
    struct node *node = &graph->nodes.items[from];

    if (!node->end_edge)
        node->first_edge = graph->targets.count;
    graph->targets.items[graph->targets.count++] = to;
    node->end_edge = graph->targets.count;
    graph->nodes.items[to].users++;
}

/* Takes away nodes that nothing uses, for as long as there are any. Only cycles are left. */
static bool has_cycle(struct graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!graph->nodes.items[i].users)
            graph->unused.items[graph->unused.count++] = i;
    for (size_t i = 0; i < graph->unused.count; i++) {
        const struct node *node = &graph->nodes.items[graph->unused.items[i]];

        for (size_t edge = node->first_edge; edge < node->end_edge; edge++)
            if (!--graph->nodes.items[graph->targets.items[edge]].users)
                graph->unused.items[graph->unused.count++] = graph->targets.items[edge];
    }
    return graph->unused.count < graph->nodes.count;
}

/* -EINVAL if a file expands to itself, or an expression is its own term, however indirectly. */
static int check_cycles(const struct region_map *map)
{
    size_t files = map->files.count, nodes = files + map->expressions.count;
    struct graph graph = {0};
    int error = -ENOMEM;

    if (array_reset(&graph.nodes, nodes) && array_reserve(&graph.unused, nodes) &&
        array_reserve(&graph.targets, map->regions.count + 2 * map->expressions.count)) {
        for (size_t i = 0; i < map->regions.count; i++)
            if (map->regions.items[i].kind == REGION_EXPANSION)
                add_edge(&graph, map->regions.items[i].file, map->regions.items[i].details[0]);
        for (size_t i = 0; i < 2 * map->expressions.count; i++) {
            uint32_t term = map->expressions.items[i / 2].terms[i % 2];

            if (TERM_TAG(term) > TERM_COUNTER)
                add_edge(&graph, files + i / 2, files + TERM_INDEX(term));
        }
        error = has_cycle(&graph) ? -EINVAL : 0;
    }
    free(graph.nodes.items);
    free(graph.targets.items);
    free(graph.unused.items);
    return error;
}

int region_map_decode(struct span bytes, struct region_map *map, struct fault *fault)
{
    struct cursor cursor = {bytes, false};
    uint32_t count = cursor_take_count(&cursor);
    int error;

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
    error = cursor.failed || !map->regions.count ? -EINVAL : check_cycles(map);
    if (error == -EINVAL)
        return fault_set(fault, EINVAL, "a function's coverage mapping is damaged");
    return error;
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
