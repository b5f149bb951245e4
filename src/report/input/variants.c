#include "report/input/variants.h"

#include "base/log.h"
#include "base/oom.h"
#include "profile/load_time.h"
#include "report/input/merge_regions.h"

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
        if (group[i].is_redundant ||
            (!group[i].profiled && !(group[i].built & ~(profiled | refused))))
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

/* One build may have a definition for each side or architecture, in the branches of an #if. */
static bool are_of_two_builds(const struct function *a, const struct function *b)
{
    return a->profiled & b->profiled && a->first_group != b->first_group;
}

static void join_variants(struct function *group, size_t count, struct conflicts *mixed)
{
    unsigned variant = 0;
    bool conflict = false;

    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count && is_compiled(&group[i]); j++) {
            struct function sum;

            if (!is_compiled(&group[j]))
                continue;
            if (merge_regions(&group[i], &group[j], &sum)) {
                function_free(&group[i]);
                function_free(&group[j]);
                group[i] = sum;
            } else if (!conflict && are_of_two_builds(&group[i], &group[j])) {
                note(mixed, &group[i]);
                conflict = true;
            }
        }
        if (group[i].name)
            group[i].variant = variant++;
    }
}

void variants_resolve(struct functions *functions)
{
    struct function *all = functions->list.items;
    struct conflicts stale = {0}, mixed = {0};
    size_t kept = 0;

    if (functions->list.count)
        qsort_r(all, functions->list.count, sizeof(*all), compare, functions);
    for (size_t first = 0, end = 0; first < functions->list.count; first = end) {
        while (end < functions->list.count && !compare_source(functions, &all[first], &all[end]))
            end++;
        if (all[first].map.files.count) {
            bool hidden = function_is_hidden(functions, &all[first]);

            drop_redundant(all + first, end - first, hidden ? &(struct conflicts){0} : &stale);
            join_variants(all + first, end - first, hidden ? &(struct conflicts){0} : &mixed);
        }
        for (size_t i = first; i < end; i++)
            if (all[i].name)
                all[kept++] = all[i];
    }
    functions->list.count = kept;

    if (stale.count)
        caveats_warn(functions->caveats,
                     "a device profile is from another build than the binary: %zu function%s "
                     "changed, such as %s; run the program again",
                     stale.count, plural(stale.count), stale.example);
    if (mixed.count)
        caveats_warn(functions->caveats,
                     "the profiles are from different builds: %zu function%s moved, such as %s; "
                     "remove the old profiles",
                     mixed.count, plural(mixed.count), mixed.example);
}
