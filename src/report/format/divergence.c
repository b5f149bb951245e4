#include "report/format/divergence.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/oom.h"
#include "base/sort.h"
#include "profile/load_time.h"
#include "report/format/caveats.h"
#include "report/function_name.h"
#include "report/terminal.h"

/* A source line or, where there is no mapping, a function. */
struct site {
    const struct model_file *file; /* NULL for a function. */
    const char *place;             /* A path or a function's symbol. */
    uint32_t line;
    uint64_t threads, warps;
    uint64_t loss; /* With warp counts, lanes wasted. Otherwise, threads in partial warps. */
};

struct sites {
    bool by_warps;
    ARRAY(struct site) list;
};

static int by_loss(const void *left, const void *right)
{
    const struct site *a = left, *b = right;

    ORDER_BY(b->loss, a->loss);
    ORDER_BY(strcmp(a->place, b->place), 0);
    ORDER_BY(a->line, b->line);
    return 0;
}

static void add_site(struct sites *sites, struct site site, struct lanes lanes)
{
    site.threads = sites->by_warps ? lanes.threads : lanes.checked_threads;
    site.warps = lanes.warps;
    site.loss = sites->by_warps ? lanes.warps * LOAD_TIME_WARP_SIZE - lanes.threads
                                : lanes.checked_threads - lanes.converged;
    oom_unless(!site.threads || array_push(&sites->list, site));
}

static void add_sites(struct sites *sites, const struct model *model)
{
    for (size_t i = 0; i < model->files.count; i++) {
        const struct model_file *file = &model->files.items[i];

        for (size_t j = 0; j < file->lines.count; j++)
            add_site(sites, (struct site){file, file->path, .line = file->lines.items[j].number},
                     file->lines.items[j].lanes);
    }
    for (size_t i = 0; i < model->unmapped.count; i++)
        add_site(sites, (struct site){.place = model->unmapped.items[i].symbol},
                 model->unmapped.items[i].lanes);
}

static json_object *describe(const struct sites *sites)
{
    json_object *root = json_object_new_object(), *list;

    json_put(root, "type", json_text("gpuprof.divergence"));
    json_put(root, "version", json_number(1));
    json_put(root, "from", json_text(sites->by_warps ? "warps" : "uniform"));
    list = json_put(root, "sites", json_object_new_array());
    for (size_t i = 0; i < sites->list.count; i++) {
        const struct site *site = &sites->list.items[i];
        json_object *entry = json_append(list, json_object_new_object());

        json_put(entry, site->file ? "file" : "symbol", json_text(site->place));
        if (site->file)
            json_put(entry, "line", json_number(site->line));
        json_put(entry, "threads", json_number(site->threads));
        if (sites->by_warps)
            json_put(entry, "warps", json_number(site->warps));
        json_put(entry, sites->by_warps ? "lanes_wasted" : "threads_in_partial_warps",
                 json_number(site->loss));
    }
    return root;
}

static void add_row(struct grid *grid, const struct site *site, bool by_warps)
{
    char *text = site->file ? source_text_quote(&site->file->text, site->line)
                            : readable_name(site->place, 0);

    grid_add_count(grid, site->loss);
    grid_add_count(grid, site->threads);
    if (by_warps) {
        grid_add_count(grid, site->warps);
        grid_add(grid, COLOUR_NONE, "%.1f", (double)site->threads / (double)site->warps);
    } else {
        grid_add(grid, COLOUR_NONE, "%.1f%%", 100.0 * (double)site->loss / (double)site->threads);
    }
    if (site->file)
        grid_add(grid, COLOUR_NONE, "%s:%" PRIu32, path_for_display(site->place), site->line);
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

bool format_divergence(FILE *out, const struct model *model, const struct caveats *caveats,
                       bool json, size_t top)
{
    struct sites sites = {.by_warps = true};

    add_sites(&sites, model);
    sites.by_warps = sites.list.count;
    if (!sites.by_warps)
        add_sites(&sites, model);
    if (model->inconsistent_lanes)
        log_warning("leaving out %zu place%s whose thread and warp counts cannot both be right: "
                    "did only some runs count warps?",
                    model->inconsistent_lanes, plural(model->inconsistent_lanes));
    if (!sites.list.count) {
        log_warning("no profile has warp counts or uniform counters; run the program with "
                    "gpuprof-exec --divergence");
        return false;
    }

    array_sort(&sites.list, by_loss);
    if (json) {
        format_caveats_json(out, caveats, describe(&sites));
    } else {
        print_text(out, &sites, top);
        fputs(caveats_any(caveats) ? "\n" : "", out);
        format_caveats_lines(out, caveats, "");
    }
    free(sites.list.items);
    return true;
}
