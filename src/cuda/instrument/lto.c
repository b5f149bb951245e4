#include "cuda/instrument/lto.h"

#include "core/config.h"
#include "cuda/instrument/nvjitlink.h"
#include "cuda/instrument/origins.h"

/* The optimised PTX names its sources, so it cannot tell two texts of one name apart. */
static bool merge_sources(struct input *whole, const struct input *part)
{
    struct span rest = buffer_span(&part->sources);
    bool distinct = true;

    for (const char *name, *text; input_next_source(&rest, &name, &text);) {
        const char *known = input_find_source(whole, name);

        if (!known)
            input_add_source(whole, name, text);
        distinct &= !known || !strcmp(known, text);
    }
    return distinct;
}

bool lto_add_whole(const struct origin *link, struct origin *found)
{
    bool all_have_ptx = true, distinct = true;
    struct input whole = {.type = CU_JIT_INPUT_PTX};
    bool added;

    if (!link->linker || !nvjitlink_uses_lto(link))
        return false;
    for (size_t i = 0; i < link->inputs.count; i++) {
        struct origin compiled = {0};

        if (origins_find(buffer_span(&link->inputs.items[i].bytes), &compiled) &&
            compiled.inputs.count == 1)
            distinct &= merge_sources(&whole, &compiled.inputs.items[0]);
        else
            all_have_ptx = false;
        origin_free(&compiled);
    }
    /* Better the file's name without its text than the lines of another text. */
    if (!distinct)
        buffer_free(&whole.sources);
    added = !(all_have_ptx && (!distinct || config_get()->coverage)) &&
            !nvjitlink_optimise(link, &whole.bytes, &(struct fault){0});
    if (added)
        origin_copy_input(found, &whole);
    buffer_free(&whole.bytes);
    buffer_free(&whole.sources);
    return added;
}
