#include "report/format_divergence.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/oom.h"
#include "profile/load_time.h"
#include "report/demangle.h"
#include "report/output.h"
#include "report/source_text.h"
#include "report/terminal.h"

/* A source line or, where there is no mapping, a function. */
struct site {
    const char *place; /* A path or a function's name. */
    uint32_t line;     /* 0 for a function. */
    uint64_t threads, warps;
    uint64_t loss; /* With warp counts, lanes wasted. Otherwise, threads in partial warps. */
};

struct sites {
    bool by_warps;
    ARRAY(struct site) list;
    size_t inconsistent;
};

static struct site measure(struct sites *sites, const struct counter *counter)
{
    uint64_t threads = sites->by_warps ? counter->warp_threads : counter->checked_threads;
    uint64_t lanes = counter->warps * LOAD_TIME_WARP_SIZE;

    if (sites->by_warps && !counter->warps) /* A block that only returns has no warp counter. */
        return (struct site){0};
    if (sites->by_warps ? threads > lanes || threads < counter->warps
                        : counter->converged > threads) {
        sites->inconsistent++;
        return (struct site){0};
    }
    return (struct site){.threads = threads,
                         .warps = counter->warps,
                         .loss = sites->by_warps ? lanes - threads : threads - counter->converged};
}

static int by_place(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    int order = a->place == b->place ? 0 : strcmp(a->place, b->place);

    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int by_loss(const void *left, const void *right)
{
    const struct site *a = left, *b = right;

    return a->loss == b->loss ? by_place(a, b) : a->loss > b->loss ? -1 : 1;
}

/* Leaves one site for each place among those from `first` on: the worst, or else the sum. */
static void combine(struct sites *sites, size_t first, bool worst)
{
    struct site *list = sites->list.items;
    size_t kept = first;

    if (sites->list.count > first)
        qsort(list + first, sites->list.count - first, sizeof(*list), by_place);
    for (size_t i = first; i < sites->list.count; i++) {
        struct site *last = kept > first ? &list[kept - 1] : NULL;

        if (!last || by_place(last, &list[i])) {
            list[kept++] = list[i];
        } else if (!worst) {
            last->threads += list[i].threads;
            last->warps += list[i].warps;
            last->loss += list[i].loss;
        } else if (list[i].loss > last->loss) {
            *last = list[i];
        }
    }
    sites->list.count = kept;
}

static void add_site(struct sites *sites, const struct counter *counter, const char *place,
                     uint32_t line)
{
    struct site site = measure(sites, counter);

    site.place = place;
    site.line = line;
    oom_unless(!site.threads || array_push(&sites->list, site));
}

static void add_function(struct sites *sites, const struct functions *functions,
                         const struct function *function)
{
    const struct region_map *map = &function->map;
    size_t first = sites->list.count;

    for (size_t i = 0; !map->regions.count && i < function->counters.count; i++)
        add_site(sites, &function->counters.items[i], function->name, 0);
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];
        uint32_t file = map->files.items[region->file], index = TERM_INDEX(region->terms[0]);

        if (region->kind == REGION_CODE && TERM_TAG(region->terms[0]) == TERM_COUNTER &&
            index < function->counters.count && !functions->sources.hidden.items[file])
            add_site(sites, &function->counters.items[index],
                     set_string(&functions->sources.paths, file), POSITION_LINE(region->start));
    }
    combine(sites, first, true);
}

static void print_json(FILE *out, const struct sites *sites)
{
    fprintf(out, "{\"type\":\"gpuprof.divergence\",\"version\":1,\"from\":\"%s\",\"sites\":[",
            sites->by_warps ? "warps" : "uniform");
    for (size_t i = 0; i < sites->list.count; i++) {
        const struct site *site = &sites->list.items[i];

        fprintf(out, "%s\n{\"%s\":", i ? "," : "", site->line ? "file" : "symbol");
        output_json_string(out, site->place);
        if (site->line)
            fprintf(out, ",\"line\":%" PRIu32, site->line);
        fprintf(out, ",\"threads\":%" PRIu64, site->threads);
        if (sites->by_warps)
            fprintf(out, ",\"warps\":%" PRIu64 ",\"lanes_wasted\":%" PRIu64 "}", site->warps,
                    site->loss);
        else
            fprintf(out, ",\"threads_in_partial_warps\":%" PRIu64 "}", site->loss);
    }
    fputs("\n]}\n", out);
}

static void add_row(struct grid *grid, const struct site *site, bool by_warps)
{
    char *text = site->line ? source_line_text(site->place, site->line) : demangle(site->place);

    grid_add_count(grid, site->loss);
    grid_add_count(grid, site->threads);
    if (by_warps) {
        grid_add_count(grid, site->warps);
        grid_add(grid, COLOUR_NONE, "%.1f", (double)site->threads / (double)site->warps);
    } else {
        grid_add(grid, COLOUR_NONE, "%.1f%%", 100.0 * (double)site->loss / (double)site->threads);
    }
    if (site->line)
        grid_add(grid, COLOUR_NONE, "%s:%" PRIu32, source_short_path(site->place), site->line);
    else
        grid_add(grid, COLOUR_NONE, "-");
    grid_add(grid, COLOUR_NONE, "%s", text);
    free(text);
}

static void print_text(FILE *out, const struct sites *sites, size_t top)
{
    struct grid grid;

    if (!sites->list.items[0].loss) {
        fputs("No divergence: wherever warps were counted, all their lanes were active.\n", out);
        return;
    }
    if (sites->by_warps)
        grid_start(&grid, "rrrrll", "Lanes wasted", "Threads", "Warps", "Lanes/warp", "Line",
                   "Source");
    else
        grid_start(&grid, "rrrll", "In partial warps", "Threads", "Share", "Line", "Source");
    for (size_t i = 0; i < sites->list.count && i < top && sites->list.items[i].loss; i++)
        add_row(&grid, &sites->list.items[i], sites->by_warps);
    grid_print(&grid, out);
    if (!sites->by_warps)
        fputs(
            "Uniform counters tell how many threads ran in a warp that was not full, but not how\n"
            "many lanes were idle. Code whose count is derived, such as an \"else\", is not "
            "listed.\n",
            out);
}

bool format_divergence(FILE *out, const struct functions *functions, bool json, size_t top)
{
    struct sites sites = {0};
    bool found;

    for (size_t i = 0; i < functions->list.count; i++)
        for (size_t j = 0; j < functions->list.items[i].counters.count; j++)
            sites.by_warps |= functions->list.items[i].counters.items[j].warps > 0;
    for (size_t i = 0; i < functions->list.count; i++)
        add_function(&sites, functions, &functions->list.items[i]);
    combine(&sites, 0, false);
    if (sites.inconsistent)
        log_warning("leaving out %zu place%s whose thread and warp counts cannot both be right: "
                    "did only some runs count warps?",
                    sites.inconsistent, plural(sites.inconsistent));

    found = sites.list.count;
    if (found) {
        qsort(sites.list.items, sites.list.count, sizeof(struct site), by_loss);
        if (json)
            print_json(out, &sites);
        else
            print_text(out, &sites, top);
    } else {
        log_warning("no profile has warp counts or uniform counters; run the program with "
                    "gpuprof-exec --divergence");
    }
    free(sites.list.items);
    return found;
}
