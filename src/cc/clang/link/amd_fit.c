#include "cc/clang/link/amd_fit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cc/clang/job.h"
#include "image/amdgpu_needs.h"
#include "image/walk.h"
#include "profile/triple.h"
#include "ptx/fit.h"

#define WAVES_ATTRIBUTE "amdgpu-waves-per-eu"
#define STACK_SIZES "-stack-size-section"

/* The least that HIP and OpenMP give a thread whose needs the compiler could not work out. */
#define DEFAULT_STACK 1024

void amd_fit_prepare(struct command *job, const struct build *build, const char *triple)
{
    if (job_is_compiler(job))
        command_add(job, "-fstack-size-section");
    else if (!job_is_linker_wrapper(job))
        command_add(job, "-plugin-opt=" STACK_SIZES);
    else if (build->listing.clang_major < 20)
        command_add(job, "--offload-opt=" STACK_SIZES);
    else
        command_addf(job, "--device-linker=%s=-plugin-opt=" STACK_SIZES, triple);
}

struct reading {
    struct amd_needs *needs;
    const char *processor;
    struct fault *fault;
};

static int note_function(const struct amdgpu_function *function, void *context)
{
    struct amd_needs *needs = context;
    long position = set_add(&needs->names, program_stem(function->name));
    struct amd_need *need;

    if (position < 0 || ((size_t)position == needs->functions.count &&
                         !array_push(&needs->functions, (struct amd_need){0})))
        return -ENOMEM;
    need = &needs->functions.items[position];
    if (function->frame > need->frame)
        need->frame = function->frame;
    if (function->waves && (!need->waves || function->waves < need->waves))
        need->waves = function->waves;
    need->has_open_stack |= function->has_open_stack;
    needs->at_least &= function->waves == function->most_waves && !function->has_open_stack;
    return 0;
}

/* An architecture is a processor, and perhaps features: "gfx90a:xnack-". */
static int read_image(const struct image *image, void *context)
{
    const struct reading *reading = context;

    return image->format == IMAGE_ELF && triple_is_amd(image->triple) &&
                   span_is(span_of(image->architecture, strcspn(image->architecture, ":")),
                           reading->processor)
               ? amdgpu_each_function(image->bytes, reading->processor, note_function,
                                      reading->needs, reading->fault)
               : 0;
}

int amd_needs_read(struct amd_needs *needs, struct span file, const char *processor,
                   struct fault *fault)
{
    needs->at_least = true;
    return image_walk(file, read_image, &(struct reading){needs, processor, fault}, fault);
}

void amd_needs_free(struct amd_needs *needs)
{
    set_free(&needs->names);
    free(needs->functions.items);
    *needs = (struct amd_needs){0};
}

static struct amd_need need_of(const struct amd_needs *needs, struct span name)
{
    long position = set_find(&needs->names, name);

    return position < 0 ? (struct amd_need){0} : needs->functions.items[position];
}

/*
 * Marks the functions whose frames must not grow. A kernel's stack is open if it recurses or calls
 * through a pointer: its size is then the runtime's setting, and not the sum of the frames.
 */
static int mark_kept_frames(const struct call_graph *graph, const struct amd_needs *counted,
                            bool *marks)
{
    size_t count = graph->functions.count;
    bool *recursive = calloc(count + 1, sizeof(*recursive)), foreign = false;
    uint64_t all_frames = 0;

    if (!recursive || call_graph_mark_recursive_stacks(graph, false, recursive)) {
        free(recursive);
        return -ENOMEM;
    }
    for (size_t i = 0; i < counted->functions.count; i++) {
        long position = set_find(&graph->names, counted->names.members.items[i]);

        all_frames += counted->functions.items[i].frame;
        if (counted->functions.items[i].has_open_stack && position >= 0)
            marks[position] = true;
        foreign |= counted->functions.items[i].has_open_stack && position < 0;
    }
    call_graph_mark_callees(graph, marks);
    for (size_t i = 0; i < count; i++)
        marks[i] = foreign || (marks[i] && (recursive[i] || all_frames > DEFAULT_STACK));
    free(recursive);
    return 0;
}

int amd_fit_compare(const struct program *program, const struct amd_needs *plain,
                    const struct amd_needs *counted, bool stack_may_grow, struct misfits *misfits)
{
    bool *kept = calloc(program->graph.functions.count + 1, sizeof(*kept));
    int error = !kept            ? -ENOMEM
                : stack_may_grow ? 0
                                 : mark_kept_frames(&program->graph, counted, kept);

    for (size_t i = 0; !error && i < counted->functions.count; i++) {
        struct span name = counted->names.members.items[i];
        struct amd_need now = counted->functions.items[i], before = need_of(plain, name);
        long position = set_find(&program->graph.names, name);
        struct fault reason;

        if (now.waves && now.waves < before.waves) {
            fault_describe(&reason, "%.200s would have %u waves in place of %u",
                           set_string(&counted->names, i), now.waves, before.waves);
            error = misfits_add(misfits, program->processor, name, before.waves, &reason);
        } else if (position >= 0 && kept[position] && now.frame > before.frame) {
            fit_describe_frame(&reason, set_string(&counted->names, i), before.frame, now.frame);
            error = misfits_add(misfits, program->processor, name, 0, &reason);
        }
    }
    free(kept);
    return error;
}

/* The attribute is "LEAST" or "LEAST,MOST". */
static bool ask_for_waves(LLVMModuleRef module, LLVMValueRef function, unsigned waves)
{
    LLVMAttributeRef given = llvm.LLVMGetStringAttributeAtIndex(
        function, LLVMAttributeFunctionIndex, WAVES_ATTRIBUTE, strlen(WAVES_ATTRIBUTE));
    unsigned size = 0;
    const char *range = given ? llvm.LLVMGetStringAttributeValue(given, &size) : "";
    const char *comma = memchr(range, ',', size);
    char value[32];

    snprintf(value, sizeof(value), "%.*s", (int)size, range);
    if (strtoul(value, NULL, 10) >= waves)
        return false;
    snprintf(value, sizeof(value), "%u%.*s", waves, comma ? (int)(range + size - comma) : 0,
             comma ? comma : "");
    llvm.LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        llvm.LLVMCreateStringAttribute(llvm.LLVMGetModuleContext(module), WAVES_ATTRIBUTE,
                                       strlen(WAVES_ATTRIBUTE), value, strlen(value)));
    return true;
}

bool amd_fit_ask_for_waves(struct program *program, const bool *marks, unsigned waves)
{
    bool changed = false;

    for (size_t i = 0; i < program->modules.count; i++) {
        struct module *module = program->modules.items[i];

        for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module->ir); function;
             function = llvm.LLVMGetNextFunction(function)) {
            if (program_is_marked(program, marks, function) &&
                ask_for_waves(module->ir, function, waves)) {
                module->use = USE_EDITED;
                changed = true;
            }
        }
    }
    return changed;
}
