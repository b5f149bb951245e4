#include "report/input/targets.h"

#include "base/oom.h"
#include "profile/call_targets.h"
#include "report/function_name.h"

static const char *symbol_of(struct model *model, const struct profiles *profiles,
                             uint64_t name_ref)
{
    const char *name = name_index_find(&profiles->names, name_ref);

    return name ? model_symbol(model, span_of_string(name_without_file(name))) : NULL;
}

static bool same_site(const struct call_target *a, const struct call_target *b)
{
    return a->caller == b->caller && a->caller_hash == b->caller_hash && a->site == b->site;
}

void targets_add(struct model *model, const struct profiles *profiles)
{
    struct call_targets list = {0};

    for (size_t i = 0; i < profiles->list.count; i++)
        oom_unless(!call_targets_read(&list, &profiles->list.items[i].counts));
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        const char *caller = symbol_of(model, profiles, list.items[first].caller);
        uint64_t total = 0;

        while (end < list.count && same_site(&list.items[first], &list.items[end]))
            total += list.items[end++].count;
        for (size_t i = first; caller && i < end; i++)
            oom_unless(array_push(
                &model->targets,
                (struct model_target){caller, symbol_of(model, profiles, list.items[i].target),
                                      list.items[i].site, list.items[i].count, total}));
    }
    free(list.items);
}
