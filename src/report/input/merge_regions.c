#include "report/input/merge_regions.h"

#include "base/oom.h"
#include "report/input/terms.h"

#define NO_FILE UINT32_MAX

struct variant {
    const struct function *function;
    ARRAY(uint32_t) files;   /* For each of its files, the merged function's. */
    ARRAY(uint32_t) sources; /* For each merged region, one more than the position of its own. */
    struct terms terms;
};

/* Whether it is a stretch of text inside the one that its file starts with. */
static bool is_inner_text(const struct region_map *map, size_t at)
{
    const struct region *region = &map->regions.items[at];

    return region->kind <= REGION_GAP && region->kind != REGION_EXPANSION && at &&
           region[-1].file == region->file;
}

/* The variant's innermost stretch of text at a place in a merged file, or NULL. */
static const struct region *innermost(const struct variant *variant, uint32_t file, uint64_t place)
{
    const struct region_map *map = &variant->function->map;
    const struct region *best = NULL;

    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];

        if (variant->files.items[region->file] != file || region->kind > REGION_GAP ||
            region->kind == REGION_EXPANSION || region->start > place || region->end <= place)
            continue;
        if (!best || region->start > best->start || region->end < best->end)
            best = region;
    }
    return best;
}

static bool is_alike(const struct function *merged, const struct region *a,
                     const struct function *function, const struct region *b)
{
    if (a->start != b->start || a->end != b->end || a->kind != b->kind)
        return false;
    if (a->kind == REGION_EXPANSION)
        return merged->map.files.items[a->details[0]] == function->map.files.items[b->details[0]];
    if (a->kind == REGION_DECISION)
        return a->details[1] == b->details[1];
    return !memcmp(a->details, b->details, sizeof(a->details));
}

static uint32_t merged_file(struct function *merged, struct variant *variant, uint32_t file)
{
    if (variant->files.items[file] == NO_FILE) {
        variant->files.items[file] = merged->map.files.count;
        oom_unless(array_push(&merged->map.files, variant->function->map.files.items[file]));
    }
    return variant->files.items[file];
}

/* Gives the merged function each region of the variant that it lacks, but for inner text. */
static void add_regions(struct function *merged, struct variant *variant, size_t most)
{
    const struct region_map *map = &variant->function->map;

    oom_unless(array_reset(&variant->files, map->files.count) &&
               array_reset(&variant->sources, most));
    terms_open(&variant->terms, variant->function);
    for (size_t i = 1; i < map->files.count; i++)
        variant->files.items[i] = NO_FILE;
    for (size_t i = 0, earlier = merged->map.regions.count; i < map->regions.count; i++) {
        struct region region = map->regions.items[i];
        size_t at = 0;

        region.file = merged_file(merged, variant, region.file);
        if (is_inner_text(map, i))
            continue;
        while (at < earlier &&
               (variant->sources.items[at] || merged->map.regions.items[at].file != region.file ||
                !is_alike(merged, &merged->map.regions.items[at], variant->function, &region)))
            at++;
        if (at < earlier && region.kind == REGION_EXPANSION) {
            variant->files.items[region.details[0]] = merged->map.regions.items[at].details[0];
        } else if (at == earlier) {
            if (region.kind == REGION_EXPANSION)
                region.details[0] = merged_file(merged, variant, region.details[0]);
            at = merged->map.regions.count;
            oom_unless(array_push(&merged->map.regions, region));
        }
        variant->sources.items[at] = i + 1;
    }
}

static const struct region *own_region(const struct variant *variant, size_t at)
{
    uint32_t source = variant->sources.items[at];

    return source ? &variant->function->map.regions.items[source - 1] : NULL;
}

/* A new counter with the sum of a term of the variants' regions, either of which may be NULL. */
static uint32_t sum_terms(struct function *merged, struct variant variants[2],
                          const struct region *const own[2], int which)
{
    struct counter sum = {0};
    bool counted = false;

    for (int i = 0; i < 2; i++) {
        struct counter part;

        if (!own[i] || !region_has_count(own[i], which))
            continue;
        part = terms_count(&variants[i].terms, own[i], which);
        counted = true;
        sum.host += part.host;
        sum.device += part.device;
        sum.sides |= part.sides;
        sum.unmeasured |= part.unmeasured;
        lanes_add(&sum.lanes, part.lanes);
    }
    oom_unless(!counted || array_push(&merged->counters, sum));
    return counted ? TERM_OF_COUNTER(merged->counters.count - 1) : TERM_ZERO;
}

/* The first place after `place` where inner text of a merged file starts or ends; else 0. */
static uint64_t next_edge(const struct variant variants[2], uint32_t file, uint64_t place)
{
    uint64_t next = 0;

    for (int i = 0; i < 2; i++) {
        const struct region_map *map = &variants[i].function->map;

        for (size_t j = 0; j < map->regions.count; j++) {
            const struct region *region = &map->regions.items[j];
            uint64_t edge = region->start > place ? region->start : region->end;

            if (variants[i].files.items[region->file] == file && is_inner_text(map, j) &&
                edge > place && (!next || edge < next))
                next = edge;
        }
    }
    return next;
}

/*
 * The variants' inner regions may cross one another, which llvm-cov cannot follow. So the text is
 * cut at every edge. A piece is code if a variant's code starts with it, and otherwise a gap.
 */
static void add_pieces(struct function *merged, struct variant variants[2], uint32_t file)
{
    for (uint64_t start = next_edge(variants, file, 0), end;
         start && (end = next_edge(variants, file, start)); start = end) {
        struct region piece = {REGION_SKIPPED, file, start, end, {0}, {0}};
        const struct region *own[2];
        bool inner = false;

        for (int i = 0; i < 2; i++) {
            const struct region_map *map = &variants[i].function->map;

            own[i] = innermost(&variants[i], file, start);
            inner |= own[i] && is_inner_text(map, own[i] - map->regions.items);
            if (own[i] && own[i]->kind == REGION_CODE && own[i]->start == start)
                piece.kind = REGION_CODE;
            else if (own[i] && own[i]->kind != REGION_SKIPPED && piece.kind != REGION_CODE)
                piece.kind = REGION_GAP;
        }
        if (inner) {
            piece.terms[0] = sum_terms(merged, variants, own, 0);
            oom_unless(array_push(&merged->map.regions, piece));
        }
    }
}

/* A decision's bits end where it says, and start where those of the one before end. */
static uint32_t decision_size(const struct function *function, uint32_t end)
{
    uint32_t start = 0;

    for (size_t i = 0; i < function->map.regions.count; i++) {
        const struct region *region = &function->map.regions.items[i];

        if (region->kind == REGION_DECISION && region->details[0] < end &&
            region->details[0] > start)
            start = region->details[0];
    }
    return end - start;
}

static void sum_decision(struct function *merged, struct variant variants[2], size_t at,
                         uint32_t *bits)
{
    uint32_t size = 0;

    for (int i = 0; i < 2; i++) {
        const struct function *function = variants[i].function;
        const struct region *own = own_region(&variants[i], at);
        uint32_t own_size = own ? decision_size(function, own->details[0]) : 0;

        size = size ? size : own_size;
        while (merged->bitmap.count * 8 < (size_t)*bits + size)
            oom_unless(array_push(&merged->bitmap, 0));
        for (uint32_t bit = 0; own && own_size == size && bit < size; bit++) {
            uint32_t from = own->details[0] - size + bit, to = *bits + bit;

            if (from / 8 < function->bitmap.count &&
                function->bitmap.items[from / 8] >> from % 8 & 1)
                merged->bitmap.items[to / 8] |= 1 << to % 8;
        }
    }
    *bits += size;
    merged->map.regions.items[at].details[0] = *bits;
}

/* Outer regions first, and a decision before its conditions. */
static int compare_regions(const void *left, const void *right)
{
    const struct region *a = left, *b = right;

    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

bool merge_regions(const struct function *function, const struct function *other,
                   struct function *result)
{
    const struct region *a = function->map.regions.items, *b = other->map.regions.items;
    size_t most = function->map.regions.count + other->map.regions.count;
    struct variant variants[2] = {{.function = function}, {.function = other}};
    struct function merged = {
        .name = function->name,
        .hash = function->hash,
        .profiled = function->profiled | other->profiled,
        .built = function->built | other->built,
        .merged = true,
        .first_group = function->first_group,
    };
    uint32_t bits = 0;

    if (a->start != b->start || a->end != b->end)
        return false;
    oom_unless(array_push(&merged.map.files, function->map.files.items[0]));
    for (int i = 0; i < 2; i++)
        add_regions(&merged, &variants[i], most);
    for (size_t at = 0; at < merged.map.regions.count; at++) {
        const struct region *own[] = {own_region(&variants[0], at), own_region(&variants[1], at)};
        struct region *region = &merged.map.regions.items[at];

        if (region->kind == REGION_DECISION)
            sum_decision(&merged, variants, at, &bits);
        for (int which = 0; which < 2; which++)
            region->terms[which] = sum_terms(&merged, variants, own, which);
    }
    for (uint32_t file = 0; file < merged.map.files.count; file++)
        add_pieces(&merged, variants, file);
    qsort(merged.map.regions.items, merged.map.regions.count, sizeof(struct region),
          compare_regions);

    for (int i = 0; i < 2; i++) {
        free(variants[i].files.items);
        free(variants[i].sources.items);
        terms_close(&variants[i].terms);
    }
    *result = merged;
    return true;
}
