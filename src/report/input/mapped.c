#include "report/input/mapped.h"

#include "base/hash.h"
#include "base/oom.h"
#include "base/sort.h"
#include "profile/load_time.h"
#include "report/function_name.h"
#include "report/input/mapped_lines.h"
#include "report/input/terms.h"

/* An IR-level function's first counter is at its entry only if the profile says so. */
#define PROFILE_FLAG_ENTRY_FIRST (UINT64_C(1) << 58)

struct adder {
    struct model *model;
    struct terms terms;
    /* For each file of the function's map: where in the function's own text it was expanded. */
    ARRAY(struct expansion { uint64_t site, identity; })
    expansions;
    ARRAY(struct lane_site {
        uint32_t file, line;
        struct lanes lanes;
    })
    sites;
};

static uint64_t lanes_lost(struct lanes lanes)
{
    return lanes.warps ? lanes.warps * LOAD_TIME_WARP_SIZE - lanes.threads
                       : lanes.checked_threads - lanes.converged;
}

/* Empty if nothing is known. A block that only returns has no warp counter. */
static struct lanes checked_lanes(struct model *model, struct lanes lanes)
{
    if (!lanes.warps)
        lanes.threads = 0;
    if (lanes.threads > lanes.warps * LOAD_TIME_WARP_SIZE || lanes.threads < lanes.warps ||
        lanes.converged > lanes.checked_threads) {
        model->inconsistent_lanes++;
        return (struct lanes){0};
    }
    return lanes;
}

static int worst_on_line_first(const void *left, const void *right)
{
    const struct lane_site *a = left, *b = right;

    ORDER_BY(a->file, b->file);
    ORDER_BY(a->line, b->line);
    ORDER_BY(lanes_lost(b->lanes), lanes_lost(a->lanes));
    return 0;
}

/*
 * Only counters that were counted directly have lanes: the warps that enter an "if" and those that
 * enter its "else" do not add up to those that reach it. A line has those of its worst region.
 */
static void add_work(struct adder *adder, const struct function *function)
{
    const struct region_map *map = &function->map;

    adder->sites.count = 0;
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];
        struct lane_site site = {map->files.items[region->file], POSITION_LINE(region->start), {0}};
        struct counter counter;

        if (region->kind != REGION_CODE)
            continue;
        counter = terms_count(&adder->terms, region, 0);
        if (counter.instructions || function->ran_uncounted)
            oom_unless(array_push(&model_file_at(adder->model, site.file)->lines,
                                  (struct model_line){.number = site.line,
                                                      .ran_uncounted = function->ran_uncounted,
                                                      .instructions = counter.instructions}));
        site.lanes = checked_lanes(adder->model, counter.lanes);
        if (site.lanes.threads || site.lanes.checked_threads)
            oom_unless(array_push(&adder->sites, site));
    }
    array_sort(&adder->sites, worst_on_line_first);
    for (size_t i = 0; i < adder->sites.count; i++) {
        const struct lane_site *site = &adder->sites.items[i];

        if (!i || site[-1].file != site->file || site[-1].line != site->line)
            oom_unless(array_push(&model_file_at(adder->model, site->file)->lines,
                                  (struct model_line){.number = site->line, .lanes = site->lanes}));
    }
}

/* A branch in a macro is put on the line that uses the macro. */
static void add_branches(struct adder *adder, const struct function *function)
{
    const struct region_map *map = &function->map;
    struct model_file *file = model_file_at(adder->model, map->files.items[0]);

    oom_unless(array_reset(&adder->expansions, map->files.count));
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];
        struct expansion place = adder->expansions.items[region->file];
        struct mapped_branch branch = {.inner = region->start, .named = !function->optimised};
        unsigned unmeasured = 0;

        place.site = region->file ? place.site : region->start;
        place.identity = hash_mix(hash_mix(place.identity, region->start), region->end);
        if (region->kind == REGION_EXPANSION)
            adder->expansions.items[region->details[0]] = place;
        if (!region_is_branch(region) || !place.site)
            continue;
        branch.line = POSITION_LINE(place.site);
        branch.column = (uint32_t)place.site;
        branch.identity = place.identity;
        for (int way = WAY_TRUE; way <= WAY_FALSE; way++) {
            struct counter counter = terms_count(&adder->terms, region, way);

            branch.possible[way] = region_has_count(region, way);
            branch.counts[way] = counter_count(counter);
            unmeasured |= counter.unmeasured;
        }
        if (!unmeasured && (branch.possible[WAY_TRUE] || branch.possible[WAY_FALSE]))
            oom_unless(array_push(&file->mapped, branch));
    }
}

/* --instrument tells two compilations of a function apart by a dot and a number. */
static struct span symbol_of(const struct function *function)
{
    const char *dot = load_time_is_hash(function->hash) ? strrchr(function->name, '.') : NULL;

    if (dot && dot > function->name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
        return span_of(function->name, dot - function->name);
    return span_of_string(function->name);
}

static struct model_function describe(struct model *model, const struct function *function)
{
    struct model_function result = {.symbol = model_symbol(model, symbol_of(function)),
                                    .sides = function_sides(function),
                                    .ran_uncounted = function->ran_uncounted};

    result.has_no_types = load_time_is_hash(function->hash) && !function->optimised &&
                          name_has_no_types(result.symbol);
    for (size_t i = 0; i < function->counters.count; i++) {
        uint64_t count = counter_count(function->counters.items[i]).all;

        result.instructions += function->counters.items[i].instructions;
        if (count > result.top_count && !(count >> 63))
            result.top_count = count;
    }
    result.has_calls =
        !(function->flags & PROFILE_FLAG_IR) || function->flags & PROFILE_FLAG_ENTRY_FIRST;
    if (result.has_calls && function->counters.count)
        result.calls = counter_count(function->counters.items[0]).all;
    return result;
}

static void add_unmapped(struct model *model, const struct function *function)
{
    struct model_function result = describe(model, function);

    for (size_t i = 0; i < function->counters.count; i++) {
        struct lanes lanes = checked_lanes(model, function->counters.items[i].lanes);

        if ((!result.lanes.threads && !result.lanes.checked_threads) ||
            lanes_lost(lanes) > lanes_lost(result.lanes))
            result.lanes = lanes;
    }
    if (result.top_count || !result.ran_uncounted)
        oom_unless(array_push(&model->unmapped, result));
}

static void add_function(struct adder *adder, const struct function *function)
{
    struct model_function result = describe(adder->model, function);
    const struct region_map *map = &function->map;

    terms_open(&adder->terms, function);
    if (!load_time_is_hash(function->hash) || !result.calls)
        result.calls = counter_count(terms_count(&adder->terms, map->regions.items, 0)).all;
    result.line = POSITION_LINE(map->regions.items[0].start);
    for (size_t i = 0; i < map->regions.count && !map->regions.items[i].file; i++)
        if (POSITION_LINE(map->regions.items[i].end) > result.last_line)
            result.last_line = POSITION_LINE(map->regions.items[i].end);
    if (result.calls || !result.ran_uncounted) /* Else nobody knows whether it ran. */
        oom_unless(
            array_push(&model_file_at(adder->model, map->files.items[0])->functions, result));
    add_branches(adder, function);
    add_work(adder, function);
}

void mapped_add_functions(struct model *model, const struct functions *functions)
{
    struct adder adder = {.model = model};

    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];

        if (function->map.files.count)
            add_function(&adder, function);
        else
            add_unmapped(model, function);
    }
    mapped_lines_add(model, functions);
    terms_close(&adder.terms);
    free(adder.expansions.items);
    free(adder.sites.items);
}

static struct model_kernel *find_kernel(struct model *model, struct set *known, const char *symbol)
{
    long position = set_add(known, span_of_string(symbol));

    oom_unless(position >= 0);
    if ((size_t)position == model->kernels.count)
        oom_unless(array_push(
            &model->kernels,
            (struct model_kernel){.symbol = *symbol ? model_symbol(model, span_of_string(symbol))
                                                    : NULL}));
    return &model->kernels.items[position];
}

static void add_totals(struct model_kernel *kernel, const uint64_t *totals)
{
    kernel->launches += totals[LOAD_TIME_LAUNCHES];
    kernel->threads += totals[LOAD_TIME_THREADS];
    kernel->instructions += totals[LOAD_TIME_THREAD_INSTRUCTIONS];
    kernel->warp_instructions += totals[LOAD_TIME_WARP_INSTRUCTIONS];
    if (totals[LOAD_TIME_WARP_INSTRUCTIONS])
        kernel->instructions_in_warps += totals[LOAD_TIME_THREAD_INSTRUCTIONS];
}

/* What follows `prefix` in the name, or NULL. */
static const char *after(const char *name, const char *prefix)
{
    return span_starts_with(span_of_string(name), prefix) ? name + strlen(prefix) : NULL;
}

static void add_kernel_record(struct model *model, struct set *known, const char *name,
                              const uint64_t *counters, size_t count)
{
    const char *kernel = after(name, LOAD_TIME_KERNEL_PREFIX);
    const char *uncounted = after(name, LOAD_TIME_UNCOUNTED_PREFIX LOAD_TIME_KERNEL_PREFIX);

    if (uncounted && count && counters[0])
        find_kernel(model, known, uncounted)->ran_uncounted = true;
    else if ((kernel || after(name, LOAD_TIME_FUNCTION_PREFIX)) && count >= LOAD_TIME_TOTAL_COUNT &&
             counters[LOAD_TIME_THREADS])
        add_totals(find_kernel(model, known, kernel ? kernel : ""), counters);
}

void mapped_add_kernels(struct model *model, const struct profiles *profiles)
{
    struct set known = {0};

    for (size_t i = 0; i < profiles->list.count; i++) {
        const struct profile *counts = &profiles->list.items[i].counts;

        for (size_t j = 0; j < counts->records.count; j++) {
            const struct profile_record *record = &counts->records.items[j];

            if (record->hash == LOAD_TIME_HASH_MARK)
                add_kernel_record(
                    model, &known, name_index_find(&profiles->names, record->name_ref),
                    counts->counters.items + record->first_counter, record->counter_count);
        }
    }
    set_free(&known);
}
