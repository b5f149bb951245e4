#include "cuda/sass/counts.h"

#include <errno.h>
#include <stdlib.h>

#include "base/once.h"
#include "core/instance.h"
#include "core/status.h"
#include "cuda/instrument/origins.h"
#include "cuda/sass/choice.h"
#include "cuda/sass/hazards.h"
#include "image/identify.h"
#include "sass/code.h"

#define NAME "machine code"
#define UNIT_ID "host"

/* A unit whose words are here, in place of a device's memory. */
struct host_unit {
    struct sass_map map;
    struct survey survey;
    struct instance *instance;
    uint64_t *words;
    bool changed;
};

struct cubin {
    bool is_left_out;        /* It has counters of its own, or cannot be counted. */
    struct host_unit *lines; /* May be NULL. */
    struct set functions;    /* Those that are no kernels. */
};

static struct process_lock guard;
static struct {
    struct set checksums, symbols;
    struct set left_out;              /* The kernels of such cubins. */
    ARRAY(struct cubin) cubins;       /* For each checksum. */
    ARRAY(struct host_unit *) totals; /* For each symbol; NULL if it is not wanted. */
    ARRAY(struct host_unit *) changed;
    bool lost; /* Counts came that had no place. */
} all;

static int find_words(const struct device *device, const char *symbol, struct extent *extent,
                      struct fault *fault)
{
    const struct host_unit *unit = device->context;

    (void)symbol, (void)fault;
    *extent = (struct extent){0, unit->map.word_count * sizeof(*unit->words)};
    return 0;
}

static int copy_words(const struct device *device, void *to, struct extent from,
                      struct fault *fault)
{
    const struct host_unit *unit = device->context;

    (void)fault;
    memcpy(to, (const char *)unit->words + from.address, from.size);
    return 0;
}

static void mark_changed(struct host_unit *unit)
{
    if (!unit->changed)
        all.lost |= !(unit->changed = array_push(&all.changed, unit));
}

/* Takes over the map. NULL without memory. */
static struct host_unit *new_unit(struct sass_map *map)
{
    struct host_unit *unit = calloc(1, sizeof(*unit));

    if (unit && (unit->words = calloc(map->word_count, sizeof(*unit->words))) &&
        !survey_supply(&unit->survey, UNIT_ID, &map->unit, &map->plan) &&
        (unit->instance = instance_new(TRIPLE_NVPTX, NAME, &unit->survey))) {
        unit->map = *map;
        mark_changed(unit);
        return unit;
    }
    if (unit) {
        survey_free(&unit->survey);
        free(unit->words);
    }
    free(unit);
    sass_map_free(map);
    return NULL;
}

static bool wants_kernel(struct span name, void *context)
{
    (void)context;
    return choice_wants_kernel(name);
}

static int map_lines(struct span bytes, struct cubin *cubin, struct fault *fault)
{
    struct sass_request request = {
        {.count_warps = true, .marks_uncounted = true, .claim_name = origins_claim_name},
        wants_kernel};
    struct sass_map map = {0};
    int error = sass_map_lines(&map, bytes, &request, fault);

    if (error)
        sass_map_free(&map);
    else if (!(cubin->lines = new_unit(&map)))
        error = -ENOMEM;
    return error == -ENOENT ? 0 : error;
}

static int examine(struct span bytes, struct cubin *cubin, struct fault *fault)
{
    struct sass_code code = {0};
    struct survey survey = {0};
    struct image image = {0};
    int error = image_identify(bytes, &image) ? survey_add(&survey, &image, fault) : 0;

    if (!error)
        error = sass_code_open(&code, bytes, fault);
    if (!error)
        error = hazards_add_cubin(&code, &cubin->is_left_out);
    cubin->is_left_out |= survey_has_counters(&survey);
    survey_free(&survey);
    for (size_t i = 0; !error && i < code.functions.count; i++) {
        const struct sass_function *function = &code.functions.items[i];

        if ((!function->is_kernel || cubin->is_left_out) &&
            set_add(function->is_kernel ? &all.left_out : &cubin->functions,
                    span_of_string(function->symbol)) < 0)
            error = -ENOMEM;
    }
    sass_code_close(&code);
    return error || cubin->is_left_out ? error : map_lines(bytes, cubin, fault);
}

static void update_totals(void)
{
    while (all.changed.count) {
        struct host_unit *unit = all.changed.items[--all.changed.count];

        instance_read(unit->instance, &(struct device){find_words, copy_words, .context = unit});
        unit->changed = false;
    }
}

void counts_update_totals(void)
{
    process_lock(&guard, &all, sizeof(all));
    update_totals();
    process_unlock(&guard);
}

void counts_add_cubin(struct span bytes)
{
    struct fault fault = {0};
    uint32_t checksum = 0;
    struct span key = span_of(&checksum, sizeof(checksum));
    int error = cupti_checksum(bytes, &checksum, &fault);

    process_lock(&guard, &all, sizeof(all));
    if (!error && set_find(&all.checksums, key) < 0) {
        if (!array_reserve(&all.cubins, 1) || set_add(&all.checksums, key) < 0) {
            error = -ENOMEM;
        } else {
            all.cubins.items[all.cubins.count] = (struct cubin){0};
            error = examine(bytes, &all.cubins.items[all.cubins.count++], &fault);
            update_totals();
        }
    }
    process_unlock(&guard);
    if (error)
        status_skip("the lines of a cubin", fault_text(&fault, error));
}

static struct host_unit *find_totals(const struct cubin *cubin, const char *symbol)
{
    struct span name = span_of_string(symbol);
    long at = set_find(&all.symbols, name);
    struct host_unit *unit = NULL;
    struct sass_map map = {0};
    bool is_kernel;

    if ((size_t)at < all.totals.count)
        return all.totals.items[at];
    if (!array_reserve(&all.totals, 1) || set_add(&all.symbols, name) < 0) {
        all.lost = true;
        return NULL;
    }
    is_kernel = set_find(&cubin->functions, name) < 0;
    if (is_kernel ? choice_wants_kernel(name) : !choice_is_narrowed()) {
        if (sass_map_totals(&map, symbol, is_kernel))
            sass_map_free(&map);
        else
            unit = new_unit(&map);
        all.lost |= !unit;
    }
    return all.totals.items[all.totals.count++] = unit;
}

static void add_to(struct host_unit *unit, size_t word, uint64_t value)
{
    unit->words[word] += value;
    mark_changed(unit);
}

static void add_count(const struct cupti_count *count)
{
    long at = set_find(&all.checksums, span_of(&count->checksum, sizeof(count->checksum)));
    const struct cubin *cubin =
        (size_t)at < all.cubins.count ? &all.cubins.items[at] : &(struct cubin){0};
    struct host_unit *totals;
    size_t word;

    if (cubin->is_left_out)
        return;
    if (cubin->lines &&
        sass_map_find(&cubin->lines->map, count->symbol, count->offset, count->metric, &word))
        add_to(cubin->lines, word, count->value);
    if (count->metric == SASS_PREDICATED_THREADS || !(totals = find_totals(cubin, count->symbol)))
        return;
    add_to(totals,
           count->metric == SASS_WARPS ? LOAD_TIME_WARP_INSTRUCTIONS
                                       : LOAD_TIME_THREAD_INSTRUCTIONS,
           count->value);
    if (count->metric == SASS_THREADS && !count->offset)
        add_to(totals, LOAD_TIME_THREADS, count->value);
}

static void mark_lines(struct host_unit *lines, const char *kernel)
{
    size_t word;

    if (!sass_map_find_mark(&lines->map, kernel, &word))
        return;
    add_to(lines, word, 1);
    add_to(lines, lines->map.shared_mark, 1);
}

void counts_note_uncounted(const char *kernel)
{
    struct host_unit *totals;

    process_lock(&guard, &all, sizeof(all));
    for (size_t i = 0; i < all.cubins.count; i++)
        if (all.cubins.items[i].lines)
            mark_lines(all.cubins.items[i].lines, kernel);
    if (set_find(&all.left_out, span_of_string(kernel)) < 0 &&
        (totals = find_totals(&(struct cubin){0}, kernel)))
        add_to(totals, SASS_TOTALS_MARK, 1);
    process_unlock(&guard);
}

/* After an `error`, which is reported instead, none of the kernels is known to be whole. */
static int note_missing(const struct set *launched, const struct cupti_counts *counts, int error)
{
    struct set counted = {0};

    for (size_t i = 0; !error && i < counts->count; i++)
        if ((!i || counts->items[i].symbol != counts->items[i - 1].symbol) &&
            set_add(&counted, span_of_string(counts->items[i].symbol)) < 0)
            error = -ENOMEM;
    for (size_t i = 0; i < launched->members.count; i++) {
        if (!error && set_find(&counted, launched->members.items[i]) >= 0)
            continue;
        counts_note_uncounted(set_string(launched, i));
        if (!error)
            status_skip(set_string(launched, i), "CUPTI gave no counts for this kernel");
    }
    set_free(&counted);
    return error;
}

/* The lock is not held while CUPTI is asked, since its callbacks take it too. */
int counts_take(CUcontext context, const struct set *launched, struct fault *fault)
{
    struct cupti_counts counts = {0};
    int error = cupti_take_counts(context, &counts, fault);

    error = note_missing(launched, &counts, error);
    process_lock(&guard, &all, sizeof(all));
    for (size_t i = 0; i < counts.count; i++)
        add_count(&counts.items[i]);
    update_totals();
    if (!error && all.lost)
        error = -ENOMEM;
    process_unlock(&guard);
    free(counts.items);
    return error;
}
