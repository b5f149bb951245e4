#include "report/input/unmeasured.h"

#include "base/oom.h"
#include "base/sort.h"
#include "profile/load_time.h"
#include "report/function_name.h"
#include "report/input/directives.h"
#include "report/input/terms.h"

/* A function of one side, and the lines of its own file that it spans. */
struct extent {
    struct function *function;
    uint32_t source, first, last;
    unsigned sides;
};

struct file {
    struct extent *extents; /* Outer ones first. */
    size_t count;
    unsigned openmp_sides; /* Those that were compiled with OpenMP. */
    bool device_loops_hold;
};

static int outer_first(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;

    ORDER_BY(a->source, b->source);
    ORDER_BY(a->first, b->first);
    ORDER_BY(b->last, a->last);
    return strcmp(a->function->name, b->function->name);
}

/* gpuprof-cc's records of OpenMP code are made of whole lines. */
static bool is_counted_by_line(const struct function *function)
{
    return (uint32_t)function->map.regions.items[0].end == END_OF_LINE;
}

static bool has_run(const struct function *function)
{
    for (size_t i = 0; i < function->counters.count; i++)
        if (counter_count(function->counters.items[i]).all)
            return true;
    return false;
}

static bool is_in_own_text(const struct region *region, uint32_t line)
{
    return !region->file && POSITION_LINE(region->start) <= line &&
           line <= POSITION_LINE(region->end);
}

/* Whether the compiler saw no directive here, or gpuprof-cc took it out of the mapping. */
static bool is_harmless(const struct file *file, const struct extent *extent,
                        const struct directive *directive)
{
    const struct region_map *map = &extent->function->map;

    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];

        if (region->kind == REGION_SKIPPED && is_in_own_text(region, directive->line))
            return true;
        if (i && directive->is_loop && !region->file &&
            POSITION_LINE(region->start) == directive->last_line + 1 && region->kind == REGION_CODE)
            return true;
    }
    return !directive->is_loop && !(file->openmp_sides & extent->sides);
}

/* `derived` has an entry for each expression: 0 if not yet known, else 1 plus the answer. */
static bool rests_on_entries(const struct region_map *map, uint32_t term, uint8_t *derived)
{
    uint32_t index = TERM_INDEX(term);

    if (TERM_TAG(term) <= TERM_COUNTER)
        return term == TERM_OF_COUNTER(0);
    if (!derived[index])
        derived[index] =
            1 + (rests_on_entries(map, map->expressions.items[index].terms[0], derived) ||
                 rests_on_entries(map, map->expressions.items[index].terms[1], derived));
    return derived[index] - 1;
}

/* Marks the regions that hold `line` or rest on the entry counter; with `line` 0, all of them. */
static void mark(const struct extent *extent, uint32_t line)
{
    struct function *function = extent->function;
    const struct region_map *map = &function->map;
    uint8_t *derived;

    if (!has_run(function) || is_counted_by_line(function))
        return;
    derived = calloc(map->expressions.count + 1, 1);
    oom_unless(derived && (function->unmeasured.count ||
                           array_reset(&function->unmeasured, map->regions.count)));
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];

        if (!line || is_in_own_text(region, line) || region->kind == REGION_EXPANSION ||
            rests_on_entries(map, region->terms[0], derived) ||
            rests_on_entries(map, region->terms[1], derived))
            function->unmeasured.items[i] = extent->sides;
    }
    free(derived);
}

/*
 * The statement is part of the innermost function around it, in each instantiation, unless it is a
 * function itself. Of a directive that follows another directly, clang maps only the pragma.
 */
static void mark_around(const struct file *file, const struct directive *directive, unsigned side)
{
    uint32_t statement = directive->last_line + 1;
    const struct extent *inner = NULL;

    for (size_t i = file->count; i--;) {
        const struct extent *extent = &file->extents[i];

        if (!(extent->sides & side) || extent->first > statement || extent->last < statement)
            continue;
        if (inner ? inner->first != extent->first || inner->last != extent->last
                  : extent->first == statement && directive->is_outlined)
            return;
        inner = extent;
        if (!is_harmless(file, extent, directive))
            mark(extent, statement);
    }
}

/* A directive that comes from a macro may be of any kind. */
static void mark_outlined(const struct file *file, const struct extent *extent,
                          const struct directives *directives)
{
    const struct directive *own = NULL;

    for (size_t i = 0; i < directives->list.count; i++)
        if (directives->list.items[i].last_line + 1 == extent->first)
            own = &directives->list.items[i];
    if (own && !own->is_loop)
        return;
    if (extent->sides & SIDE_HOST || !file->device_loops_hold)
        mark(extent, 0);
}

static void mark_file(const struct file *file, const char *path)
{
    struct directives directives = {0};
    struct source_text text = {0};

    source_text_read(&text, path);
    if (span_contains(buffer_span(&text.bytes), "omp"))
        directives_find(&directives, &text);
    for (size_t i = 0; i < directives.list.count; i++) {
        mark_around(file, &directives.list.items[i], SIDE_HOST);
        mark_around(file, &directives.list.items[i], SIDE_DEVICE);
    }
    for (size_t i = 0; i < file->count && !text.error; i++)
        if (name_is_outlined(file->extents[i].function->name))
            mark_outlined(file, &file->extents[i], &directives);
    free(directives.list.items);
    source_text_free(&text);
}

/* The name of what is outlined starts with that of the function which it comes from. */
static bool is_wrapper(const struct extent *extent, const struct extent *end)
{
    const char *name = extent->function->name;

    for (const struct extent *other = extent + 1;
         name_is_outlined(name) && other < end && other->source == extent->source &&
         other->first == extent->first && other->last == extent->last;
         other++)
        if (span_starts_with(span_of_string(other->function->name), name) &&
            strstr(other->function->name + strlen(name), "omp_outlined"))
            return true;
    return false;
}

static struct extent extent_of(struct function *function)
{
    const struct region_map *map = &function->map;
    struct extent extent = {function, map->files.items[0],
                            POSITION_LINE(map->regions.items[0].start),
                            .sides = function_sides(function)};

    for (size_t i = 0; i < map->regions.count && !map->regions.items[i].file; i++)
        if (POSITION_LINE(map->regions.items[i].end) > extent.last)
            extent.last = POSITION_LINE(map->regions.items[i].end);
    return extent;
}

void unmeasured_mark(struct functions *functions, bool device_loops_hold)
{
    struct file file = {.device_loops_hold = device_loops_hold};
    ARRAY(struct extent) extents = {0};
    size_t kept = 0;

    for (size_t i = 0; i < functions->list.count; i++) {
        struct function *function = &functions->list.items[i];

        if (!function->map.files.count || load_time_is_hash(function->hash) ||
            function_is_placeholder(function) || function_is_hidden(functions, function))
            continue;
        file.openmp_sides |= name_is_outlined(function->name) ? function_sides(function) : 0;
        oom_unless(array_push(&extents, extent_of(function)));
    }
    array_sort(&extents, outer_first);
    for (size_t i = 0; i < extents.count; i++) {
        if (is_wrapper(&extents.items[i], extents.items + extents.count))
            extents.items[i].function->is_redundant = true;
        else
            extents.items[kept++] = extents.items[i];
    }
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && extents.items[end].source == extents.items[first].source)
            end++;
        file.extents = extents.items + first;
        file.count = end - first;
        mark_file(&file, set_string(&functions->sources->paths, file.extents->source));
    }
    free(extents.items);
}
