#include "report/variants.h"

#include "base/log.h"
#include "base/oom.h"
#include "profile/load_time.h"
#include "report/merge_regions.h"

/* Functions of which two builds were seen. */
struct conflicts {
    size_t count;
    const char *example;
};

static int compare_source(const struct functions *functions, const struct function *a,
                          const struct function *b)
{
    const char *path_a = function_path(functions, a), *path_b = function_path(functions, b);
    int order = path_a == path_b ? 0 : strcmp(path_a ? path_a : "", path_b ? path_b : "");

    return order ? order : strcmp(a->name, b->name);
}

static int compare(const void *left, const void *right, void *functions)
{
    const struct function *a = left, *b = right;
    int order = compare_source(functions, a, b);

    return order ? order : (a->hash > b->hash) - (a->hash < b->hash);
}

static void note(struct conflicts *conflicts, const struct function *function)
{
    if (!conflicts->count++)
        conflicts->example = function->name;
}

static bool is_compiled(const struct function *function)
{
    return function->name && !function_is_placeholder(function) &&
           !load_time_is_hash(function->hash);
}

/* A variant found only in a binary shows as never run. It is kept only if no profile has the name.
 */
static void drop_redundant(struct function *group, size_t count, struct conflicts *stale)
{
    unsigned profiled = 0, built = 0, confirmed = 0, refused = 0;
    bool has_one = false;

    for (size_t i = 0; i < count; i++) {
        refused |= group[i].refused;
        if (is_compiled(&group[i])) {
            profiled |= group[i].profiled;
            built |= group[i].built;
            confirmed |= group[i].profiled & group[i].built;
        }
    }
    if (profiled & built & ~confirmed & SIDE_DEVICE)
        note(stale, group);
    for (size_t i = 0; i < count; i++) {
        if (!group[i].profiled && !(group[i].built & ~(profiled | refused)))
            function_free(&group[i]);
        has_one |= group[i].name && !function_is_placeholder(&group[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (group[i].name && function_is_placeholder(&group[i])) {
            if (has_one || refused)
                function_free(&group[i]);
            has_one = true;
        }
    }
}

static void join_variants(struct function *group, size_t count, struct conflicts *mixed)
{
    unsigned variant = 0;
    size_t compiled = 0;

    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count && is_compiled(&group[i]); j++)
            if (is_compiled(&group[j]) && merge_regions(&group[i], &group[j]))
                function_free(&group[j]);
        if (is_compiled(&group[i]) && ++compiled == 2)
            note(mixed, &group[i]);
        if (group[i].name)
            group[i].variant = variant++;
    }
}

static void drop_hidden(struct functions *functions)
{
    struct set hidden = {0};
    size_t kept = 0;

    for (size_t i = 0; i < functions->list.count; i++) {
        struct function *function = &functions->list.items[i];
        const char *path = function_path(functions, function);

        if (path && functions->sources.hidden.items[function->map.files.items[0]]) {
            oom_unless(set_add(&hidden, span_of_string(path)) >= 0);
            function_free(function);
        } else {
            functions->list.items[kept++] = *function;
        }
    }
    functions->list.count = kept;
    functions->hidden_files = hidden.members.count;
    set_free(&hidden);
}

void variants_resolve(struct functions *functions)
{
    struct function *all = functions->list.items;
    struct conflicts stale = {0}, mixed = {0};
    size_t kept = 0;

    drop_hidden(functions);
    if (functions->list.count)
        qsort_r(all, functions->list.count, sizeof(*all), compare, functions);
    for (size_t first = 0, end = 0; first < functions->list.count; first = end) {
        while (end < functions->list.count && !compare_source(functions, &all[first], &all[end]))
            end++;
        if (all[first].map.files.count) {
            drop_redundant(all + first, end - first, &stale);
            join_variants(all + first, end - first, &mixed);
        }
        for (size_t i = first; i < end; i++)
            if (all[i].name)
                all[kept++] = all[i];
    }
    functions->list.count = kept;

    if (stale.count)
        log_warning("a device profile is from another build than the binary: %zu function%s "
                    "changed, such as %s; run the program again",
                    stale.count, plural(stale.count), stale.example);
    if (mixed.count)
        log_warning("the profiles are from different builds: %zu function%s moved, such as %s; "
                    "remove the old profiles",
                    mixed.count, plural(mixed.count), mixed.example);
}
