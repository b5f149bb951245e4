#include "ptx/lines/debug_build.h"

#include <errno.h>
#include <stdlib.h>

#include "ptx/lines/debug_info.h"

/* From its first .loc to its last, which is at the closing brace. */
static struct line_range range_of(const struct ptx_module *module, const struct function *function)
{
    struct line_range range = {0};

    for (uint32_t i = 0; i < function->statement_count; i++) {
        const struct statement *statement =
            &module->statements.items[function->first_statement + i];
        struct lexer lexer = {span_of(module->text.data, statement->end), statement->start};
        uint64_t file = 0, line = 0;

        if (statement->kind != STATEMENT_LOCATION)
            continue;
        lexer_next(&lexer);
        lexer_number(&lexer, &file);
        lexer_number(&lexer, &line);
        if (!range.first)
            range = (struct line_range){file, line, line};
        else if (file == range.file && line >= range.first)
            range.last = line;
    }
    return range;
}

static int shortest_first(const void *left, const void *right)
{
    const struct line_range *a = left, *b = right;

    return (a->last - a->first > b->last - b->first) - (a->last - a->first < b->last - b->first);
}

int debug_build_open(struct debug_build *build, const struct ptx_module *module)
{
    int error = module->for_debugging ? debug_info_read_ranges(&build->inlined, module) : -EINVAL;

    if (error == -ENOMEM)
        return error;
    build->is_one = !error;
    for (size_t i = 0; build->is_one && i < module->functions.count; i++) {
        const struct function *function = &module->functions.items[i];

        if (span_starts_with(function->name, "_ZZ") && span_contains(function->name, "Ul") &&
            !array_push(&build->lambdas, range_of(module, function)))
            return -ENOMEM;
    }
    if (build->lambdas.count)
        qsort(build->lambdas.items, build->lambdas.count, sizeof(struct line_range),
              shortest_first);
    return 0;
}

int debug_build_begin_function(struct debug_build *build, const struct ptx_module *module,
                               const struct function *function)
{
    struct line_range own =
        build->lambdas.count ? range_of(module, function) : (struct line_range){0};

    build->enclosed.count = 0;
    for (size_t i = 0; i < build->lambdas.count; i++) {
        struct line_range lambda = build->lambdas.items[i];

        /* A lambda of a function that was inlined lies outside this one's own lines. */
        if ((lambda.file != own.file || lambda.first > own.first || lambda.last < own.last) &&
            !array_push(&build->enclosed, lambda))
            return -ENOMEM;
    }
    return 0;
}

void debug_build_close(struct debug_build *build)
{
    inlined_ranges_free(&build->inlined);
    free(build->lambdas.items);
    free(build->enclosed.items);
}

void debug_build_correct(const struct debug_build *build, uint32_t statement, struct debug_loc *loc)
{
    loc->range =
        inlined_ranges_find(&build->inlined, (struct code_place){DEBUG_INFO_SECTION, statement},
                            statement + 2, loc->line);
    for (size_t i = 0; i < build->enclosed.count; i++) {
        struct line_range lambda = build->enclosed.items[i];

        if (loc->file == lambda.file && lambda.first < loc->line && loc->line < lambda.last)
            loc->line = lambda.first;
    }
}

bool debug_build_is_join(const struct debug_build *build, const struct flow *flow, uint32_t block)
{
    return build->is_one && flow->blocks.items[block].predecessors > 1 &&
           !flow_is_loop_header(flow, block);
}

/* Steps back to the block's previous instruction, and gives its text. Empty if there is none. */
static struct span step_back(const struct flow *flow, uint32_t block, uint32_t *at)
{
    while (*at > flow->blocks.items[block].first) {
        const struct statement *statement = &flow->module->statements.items[--*at];

        if (statement_is_instruction(statement))
            return span_of(flow->module->text.data + statement->opcode,
                           statement->end - statement->opcode);
    }
    return (struct span){0};
}

/* The block's one way on, if it does no more than make up a value that nothing uses. */
static uint32_t idle_target(const struct flow *flow, uint32_t block)
{
    const struct block *own = &flow->blocks.items[block];
    uint32_t at = own->end, moves = 0;

    for (struct span text; (text = step_back(flow, block, &at)).size;)
        if (span_starts_with(text, "mov") ? ++moves > 2 : !span_starts_with(text, "bra"))
            return PTX_NONE;
    return own->end_edge == own->first_edge + 1 ? flow->arcs.items[own->first_edge].to : PTX_NONE;
}

/* The test compares with 0, negates twice, and jumps over an arm that does nothing. */
uint32_t debug_build_end_of_source(const struct debug_build *build, const struct flow *flow,
                                   uint32_t block)
{
    static const char *const backwards[] = {"bra", "not.pred", "not.pred", "setp.ne.s64"};
    const struct block *own = &flow->blocks.items[block];
    const struct arc *edges = &flow->arcs.items[own->first_edge];
    uint32_t at = own->end, arm;

    if (!build->is_one || edges[0].kind != ARC_TAKEN)
        return own->end;
    for (size_t i = 0; i < COUNT_OF(backwards); i++)
        if (!span_starts_with(step_back(flow, block, &at), backwards[i]))
            return own->end;
    arm = edges[1].to < flow_outside(flow) ? idle_target(flow, edges[1].to) : PTX_NONE;
    return arm < flow_outside(flow) && idle_target(flow, arm) == edges[0].to ? at : own->end;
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
    for (struct span text; (text = step_back(flow, block, &at)).size;) {
        if (span_starts_with(text, "mov.pred") && span_contains(text, "-1"))
            return false;
        if (!decided && !span_starts_with(text, "mov")) {
            negates = span_starts_with(text, "not.pred");
            decided = true;
        }
    }
    return negates;
}
