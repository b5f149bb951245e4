#include "ptx/lines/debug_build.h"

#include <errno.h>

#include "ptx/lines/debug_info.h"

int debug_build_open(struct debug_build *build, const struct ptx_module *module)
{
    struct debug_info dwarf = {0};
    int error = module->for_debugging ? debug_info_assemble(&dwarf, module) : -EINVAL;

    if (!error)
        error = inlined_ranges_read(&build->inlined, &dwarf.sections);
    if (!error)
        error = lambdas_find(&build->lambdas, module, &dwarf.sections);
    build->is_one = !error;
    debug_info_free(&dwarf);
    return error == -ENOMEM ? error : 0;
}

void debug_build_close(struct debug_build *build)
{
    inlined_ranges_free(&build->inlined);
    lambdas_free(&build->lambdas);
}

void debug_build_correct(const struct debug_build *build, uint32_t statement, struct debug_loc *loc)
{
    loc->range =
        inlined_ranges_find(&build->inlined, (struct code_place){DEBUG_INFO_SECTION, statement},
                            statement + 2, loc->line);
    loc->line = lambdas_defining_line(
        &build->lambdas, loc->file, loc->line,
        loc->range ? &build->inlined.list.items[loc->range - 1].function : NULL);
}

/*
 * The compiler negates a condition so as to fall into the code for true. It does not for the jump
 * back in a do loop, nor for the first operand of ||, where it also sets the result to true.
 */
bool debug_build_is_inverted(const struct debug_build *build, const struct flow *flow,
                             uint32_t block)
{
    uint32_t at = flow->blocks.items[block].end - 1;
    bool negates = false, decided = false;

    if (!build->is_one || flow->arcs.items[flow->blocks.items[block].first_edge].to <= block)
        return false;
    for (struct span text; (text = flow_step_back(flow, block, &at)).size;) {
        if (span_starts_with(text, "mov.pred") && span_contains(text, "-1"))
            return false;
        if (!decided && !span_starts_with(text, "mov")) {
            negates = span_starts_with(text, "not.pred");
            decided = true;
        }
    }
    return negates;
}
