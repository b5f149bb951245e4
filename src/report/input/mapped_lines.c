#include "report/input/mapped_lines.h"

#include "base/oom.h"
#include "base/sort.h"
#include "profile/load_time.h"
#include "report/input/merge_regions.h"
#include "report/input/terms.h"
#include "report/model/sweep.h"

/* The regions of each source file. */
struct layer {
    ARRAY(struct region_list { ARRAY(struct counted_region) regions; }) files;
    ARRAY(uint32_t) used;
    struct terms terms;
};

static bool is_text(const struct region *region)
{
    return region->kind <= REGION_GAP;
}

static void layer_add(struct layer *layer, const struct function *function)
{
    const struct region_map *map = &function->map;
    uint64_t function_start = 0;

    terms_open(&layer->terms, function);
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];
        uint32_t source = map->files.items[region->file];
        struct region_list *list = &layer->files.items[source];
        struct counter counter = {0};

        if (!i || region[-1].file != region->file)
            function_start = region->start;
        if (!is_text(region))
            continue;
        if (region_has_count(region, 0))
            counter = terms_count(&layer->terms, region, 0);
        oom_unless(list->regions.count || array_push(&layer->used, source));
        oom_unless(array_push(&list->regions,
                              (struct counted_region){region->start, region->end, region->kind,
                                                      counter.sides, counter.unmeasured,
                                                      counter_count(counter), function_start,
                                                      function->merged && !region->file}));
    }
}

/* Also empties the layer. */
static void layer_sweep(struct layer *layer, bool uncertain, struct model *model)
{
    while (layer->used.count) {
        uint32_t source = layer->used.items[--layer->used.count];
        struct region_list *list = &layer->files.items[source];

        sweep_lines(list->regions.items, list->regions.count, uncertain,
                    model_file_at(model, source));
        free(list->regions.items);
        *list = (struct region_list){0};
    }
}

static int by_extent(const void *left, const void *right)
{
    const struct region_map *a = &(*(const struct function *const *)left)->map;
    const struct region_map *b = &(*(const struct function *const *)right)->map;

    ORDER_BY(a->files.items[0], b->files.items[0]);
    ORDER_BY(a->regions.items[0].start, b->regions.items[0].start);
    ORDER_BY(a->regions.items[0].end, b->regions.items[0].end);
    return 0;
}

static const struct region *next_text(const struct region_map *map, size_t *at)
{
    while (*at < map->regions.count && !is_text(&map->regions.items[*at]))
        ++*at;
    return *at < map->regions.count ? &map->regions.items[(*at)++] : NULL;
}

static bool have_same_regions(const struct region_map *left, const struct region_map *right)
{
    for (size_t i = 0, j = 0;;) {
        const struct region *a = next_text(left, &i), *b = next_text(right, &j);

        if (!a || !b)
            return a == b;
        if (a->start != b->start || a->end != b->end || a->kind != b->kind)
            return false;
    }
}

/* Adds the instantiations of one template. */
static void add_instantiations(struct layer *layer, const struct function *const *all, size_t count)
{
    struct function sum = {0};
    bool alike = true;

    for (size_t i = 1; i < count && alike; i++)
        alike = have_same_regions(&all[0]->map, &all[i]->map);
    for (size_t i = 0; i < count && alike; i++)
        layer_add(layer, all[i]);
    if (alike)
        return;
    for (size_t i = 1; i < count; i++) {
        struct function next;

        merge_regions(i == 1 ? all[0] : &sum, all[i], &next);
        function_free(&sum);
        sum = next;
    }
    layer_add(layer, &sum);
    function_free(&sum);
}

void mapped_lines_add(struct model *model, const struct functions *functions)
{
    ARRAY(const struct function *) compiled = {0};
    struct layer layer = {0};

    oom_unless(array_reset(&layer.files, model->sources->paths.members.count));
    /* The regions of load-time counters are whole lines. Each function's add to those of others. */
    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];

        if (function->map.files.count && load_time_is_hash(function->hash)) {
            layer_add(&layer, function);
            layer_sweep(&layer, function->optimised, model);
        }
    }
    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];

        if (function_is_hidden(functions, function))
            continue;
        if (function_is_placeholder(function))
            layer_add(&layer, function);
        else if (function->map.files.count && !load_time_is_hash(function->hash))
            oom_unless(array_push(&compiled, function));
    }
    array_sort(&compiled, by_extent);
    for (size_t first = 0, end = 0; first < compiled.count; first = end) {
        while (end < compiled.count && !by_extent(&compiled.items[first], &compiled.items[end]))
            end++;
        add_instantiations(&layer, compiled.items + first, end - first);
    }
    layer_sweep(&layer, false, model);

    free(compiled.items);
    free(layer.files.items);
    free(layer.used.items);
    terms_close(&layer.terms);
}
