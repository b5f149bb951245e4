#include "report/input/terms.h"

#include "base/oom.h"

void terms_open(struct terms *terms, const struct function *function)
{
    terms->function = function;
    oom_unless(array_reset(&terms->expressions, function->map.expressions.count));
}

void terms_close(struct terms *terms)
{
    free(terms->expressions.items);
    *terms = (struct terms){0};
}

static struct counter evaluate(struct terms *terms, uint32_t term)
{
    const struct function *function = terms->function;
    uint32_t index = TERM_INDEX(term);
    struct operands *operands;

    if (TERM_TAG(term) == TERM_COUNTER && index < function->counters.count)
        return function->counters.items[index];
    if (TERM_TAG(term) <= TERM_COUNTER)
        return (struct counter){0};
    operands = &terms->expressions.items[index];
    for (int i = 0; i < 2 && !operands->known; i++) {
        struct counter operand = evaluate(terms, function->map.expressions.items[index].terms[i]);

        operands->host[i] = operand.host;
        operands->device[i] = operand.device;
    }
    operands->known = true;
    if (TERM_TAG(term) == TERM_SUM)
        return (struct counter){.host = operands->host[0] + operands->host[1],
                                .device = operands->device[0] + operands->device[1]};
    return (struct counter){.host = operands->host[0] - operands->host[1],
                            .device = operands->device[0] - operands->device[1]};
}

/* An expansion has the count of the first region of what it expands to. */
static const struct region *counted_region(const struct region_map *map,
                                           const struct region *region)
{
    while (region->kind == REGION_EXPANSION && region->terms[0] == TERM_ZERO) {
        size_t low = 0, high = map->regions.count;

        while (low < high) {
            size_t middle = low + (high - low) / 2;

            if (map->regions.items[middle].file < region->details[0])
                low = middle + 1;
            else
                high = middle;
        }
        if (low == map->regions.count || map->regions.items[low].file != region->details[0])
            break;
        region = &map->regions.items[low];
    }
    return region;
}

struct counter terms_count(struct terms *terms, const struct region *region, int which)
{
    const struct function *function = terms->function;
    struct counter counter = evaluate(terms, counted_region(&function->map, region)->terms[which]);

    if (!counter.sides && !counter.unmeasured)
        counter.sides = function_sides(function);
    if (function->unmeasured.count)
        counter.unmeasured |= function->unmeasured.items[region - function->map.regions.items];
    counter.unmeasured |= (counter.host >> 63 ? SIDE_HOST : 0);
    counter.unmeasured |= (counter.device >> 63 ? SIDE_DEVICE : 0);
    counter.unmeasured |= (function->ran_uncounted && !counter.device ? SIDE_DEVICE : 0);
    counter.sides &= ~counter.unmeasured;
    counter.host = counter.unmeasured & SIDE_HOST ? 0 : counter.host;
    counter.device = counter.unmeasured & SIDE_DEVICE ? 0 : counter.device;
    return counter;
}

bool region_has_count(const struct region *region, int which)
{
    if (region_is_branch(region))
        return region->terms[which] != TERM_ZERO;
    return !which && region->kind != REGION_SKIPPED && region->kind != REGION_DECISION;
}
