#include "cc/clang/link/tighten.h"

#include <errno.h>
#include <stdlib.h>

#include "cc/clang/link/amd_fit.h"
#include "cc/clang/link/omit.h"
#include "ptx/fit.h"

/* One step for one misfit. */
struct attempt {
    struct program *program;
    const struct misfit *misfit;
    bool *marks; /* Of the misfit, or of it and its callees. */
    struct fault *fault;
};

static bool defines_marked(const struct attempt *attempt, const struct module *module)
{
    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module->ir); function;
         function = llvm.LLVMGetNextFunction(function))
        if (module->use != USE_TWIN &&
            program_is_marked(attempt->program, attempt->marks, function))
            return true;
    return false;
}

/* This outdates what was noted of single functions. */
static void note_lost_module(const struct attempt *attempt, struct module *module)
{
    buffer_truncate(&module->losses, 0);
    buffer_printf(&module->losses, "%s: its device code %s %s\n", module->twin.label.source,
                  module->twin.label.kind == TWIN_WITHOUT_COUNTERS
                      ? "gets no counters, since with them"
                      : "is built without the profile, since with it",
                  attempt->misfit->reason.text);
}

static int limit_registers(const struct attempt *attempt)
{
    return attempt->misfit->waves &&
           amd_fit_ask_for_waves(attempt->program, attempt->marks, attempt->misfit->waves);
}

static int omit_functions(const struct attempt *attempt)
{
    const struct program *program = attempt->program;
    struct module *home = NULL;
    int result;

    for (size_t i = 0; !home && i < program->modules.count; i++)
        if (defines_marked(attempt, program->modules.items[i]))
            home = program->modules.items[i];
    result = home ? omit_counters(attempt->program, attempt->marks, attempt->fault) : 0;
    for (size_t i = 0; result > 0 && i < program->modules.count; i++)
        if (program->modules.items[i]->use == USE_TWIN)
            note_lost_module(attempt, program->modules.items[i]);
    if (result > 0 && home->use != USE_TWIN)
        buffer_printf(&home->losses, FIT_LOSS_FORMAT "\n", home->twin.label.source,
                      attempt->misfit->function);
    return result;
}

static int omit_modules(const struct attempt *attempt, bool all)
{
    int result = 0;

    for (size_t i = 0; result >= 0 && i < attempt->program->modules.count; i++) {
        struct module *module = attempt->program->modules.items[i];

        if (all ? module->use != USE_TWIN : defines_marked(attempt, module)) {
            result = omit_module(module, attempt->fault);
            result = result ? result : 1;
            note_lost_module(attempt, module);
        }
    }
    return result;
}

static int omit_own_modules(const struct attempt *attempt)
{
    return omit_modules(attempt, false);
}

static int omit_all_modules(const struct attempt *attempt)
{
    return omit_modules(attempt, true);
}

static const struct step {
    int (*take)(const struct attempt *attempt);
    bool with_callees;
} steps[] = {
    {limit_registers, true},   {omit_functions, false},  {omit_functions, true},
    {omit_own_modules, false}, {omit_own_modules, true}, {omit_all_modules, false},
};

static int take_step(const struct step *step, struct attempt *attempt)
{
    const struct call_graph *graph = &attempt->program->graph;
    long position =
        set_find(&graph->names, program_stem(span_of_string(attempt->misfit->function)));

    memset(attempt->marks, 0, graph->functions.count * sizeof(*attempt->marks));
    if (position >= 0)
        attempt->marks[position] = true;
    if (step->with_callees)
        call_graph_mark_callees(graph, attempt->marks);
    return step->take(attempt);
}

int tighten(struct program *program, const struct misfits *misfits, struct fault *fault)
{
    struct attempt attempt = {program, NULL,
                              calloc(program->graph.functions.count + 1, sizeof(bool)), fault};
    int result = attempt.marks ? 0 : -ENOMEM;

    for (size_t step = 0; !result && step < COUNT_OF(steps); step++) {
        for (size_t i = 0; result >= 0 && i < misfits->list.count; i++) {
            int taken;

            attempt.misfit = &misfits->list.items[i];
            taken = strcmp(attempt.misfit->processor, program->processor)
                        ? 0
                        : take_step(&steps[step], &attempt);
            result = taken ? taken : result;
        }
    }
    free(attempt.marks);
    return result;
}
