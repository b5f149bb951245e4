#include "report/input/mcdc.h"

#include "base/oom.h"
#include "report/input/llvm_cov.h"
#include "report/input/terms.h"
#include "report/json.h"

#define MOST_CONDITIONS 64

struct decisions {
    struct model *model;
    struct set keys;
    ARRAY(struct place { uint32_t source, position; }) places; /* For each key. */
};

static struct span key_of(uint64_t key[3], uint32_t source, uint64_t start, uint64_t end)
{
    key[0] = source;
    key[1] = start;
    key[2] = end;
    return span_of(key, 3 * sizeof(*key));
}

/* Those of its conditions that lie in its own text, and that a constant decides. */
static uint32_t count_constants(const struct region_map *map, size_t at)
{
    const struct region *decision = &map->regions.items[at];
    uint32_t count = 0;

    while (at && map->regions.items[at - 1].file == decision->file &&
           map->regions.items[at - 1].start == decision->start)
        at--;
    for (; at < map->regions.count; at++) {
        const struct region *region = &map->regions.items[at];

        if (region->file != decision->file || region->start >= decision->end)
            break;
        count += region->kind == REGION_CONDITION &&
                 (!region_has_count(region, 0) || !region_has_count(region, 1));
    }
    return count < decision->details[1] ? count : decision->details[1];
}

static void add_decision(struct decisions *decisions, const struct region_map *map, size_t at)
{
    const struct region *region = &map->regions.items[at];
    uint32_t source = map->files.items[region->file];
    struct model_file *file = model_file_at(decisions->model, source);
    struct model_decision fresh = {POSITION_LINE(region->start), (uint32_t)region->start,
                                   region->details[1], count_constants(map, at), 0},
                          *known;
    uint64_t key[3];
    long position = set_add(&decisions->keys, key_of(key, source, region->start, region->end));

    oom_unless(position >= 0);
    if ((size_t)position == decisions->places.count)
        oom_unless(array_push(&decisions->places, (struct place){source, file->decisions.count}) &&
                   array_push(&file->decisions, fresh));
    known = &file->decisions.items[decisions->places.items[position].position];
    if (fresh.constants < known->constants)
        known->constants = fresh.constants;
}

static uint64_t position_at(json_object *record, size_t index)
{
    return POSITION(json_object_get_int64(json_item(record, index)),
                    (uint32_t)json_object_get_int64(json_item(record, index + 1)));
}

/* It starts with two positions. Its first list tells which conditions were seen to decide. */
static void read_record(struct decisions *decisions, uint32_t source, json_object *record)
{
    uint64_t key[3];
    long position = set_find(&decisions->keys,
                             key_of(key, source, position_at(record, 0), position_at(record, 2)));
    json_object *conditions = NULL;
    struct model_decision *decision;

    if (position < 0 || (size_t)position >= decisions->places.count)
        return;
    decision = &model_file_at(decisions->model, source)
                    ->decisions.items[decisions->places.items[position].position];
    for (size_t i = 0; i < json_length(record) && !json_length(conditions); i++)
        conditions = json_item(record, i);
    for (size_t i = 0; i < json_length(conditions) && i < MOST_CONDITIONS; i++)
        decision->shown |= (uint64_t)!!json_object_get_boolean(json_item(conditions, i)) << i;
}

static void read_export(struct decisions *decisions, const struct functions *functions,
                        json_object *files)
{
    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];

        for (size_t j = 0; j < function->map.regions.count; j++)
            if (function->map.regions.items[j].kind == REGION_DECISION &&
                !function_is_hidden(functions, function))
                add_decision(decisions, &function->map, j);
    }
    for (size_t i = 0; i < json_length(files); i++) {
        json_object *records = json_get(json_item(files, i), "mcdc_records");
        long source = set_find(&functions->sources->paths,
                               span_of_string(json_get_text(json_item(files, i), "filename")));

        for (size_t j = 0; source >= 0 && j < json_length(records); j++)
            read_record(decisions, source, json_item(records, j));
    }
}

void mcdc_add(struct model *model, const struct functions *functions)
{
    struct decisions decisions = {.model = model};
    struct llvm_cov cov = {0};
    struct buffer text = {0};
    struct fault fault = {0};
    json_object *root = NULL;
    bool wanted = false;

    for (size_t i = 0; i < functions->list.count && !wanted; i++)
        wanted = function_has_decisions(&functions->list.items[i]) &&
                 !function_is_hidden(functions, &functions->list.items[i]);
    if (!wanted)
        return;
    if (llvm_cov_open(&cov, functions, true, &fault) && llvm_cov_export(&cov, true, &text))
        root = json_tokener_parse(buffer_string(&text));
    if (root)
        read_export(&decisions, functions, json_get(json_item(json_get(root, "data"), 0), "files"));
    else
        caveats_warn(functions->caveats, "MC/DC is left out: %s",
                     fault.text[0] ? fault.text : "llvm-cov could not work it out");
    json_object_put(root);
    buffer_free(&text);
    llvm_cov_close(&cov);
    set_free(&decisions.keys);
    free(decisions.places.items);
}
