#include "cc/clang/collector.h"

#include "cc/clang/edit.h"
#include "cc/clang/job.h"
#include "cc/clang/link/refit.h"
#include "profile/triple.h"

#define REGISTER_PREFIX "__llvm_profile_offload_register_"
/* The driver names this with -u, to pull the collector out of its archive. */
#define ANCHOR REGISTER_PREFIX "dynamic_module"

bool collector_in_job(const struct build *build, const struct command *job)
{
    const char *device = job_value(job, "-aux-triple");

    if (build->listing.clang_major < 23)
        return false;
    if (!job_is_compiler(job))
        return command_has(job, ANCHOR);
    return device && triple_is_amd(device) && job_joined_value(job, "-fprofile-instrument=") &&
           edit_is_possible(job);
}

/* The host's stand-in for a profile variable on the device. */
static bool is_shadow(LLVMValueRef value)
{
    return value && (span_starts_with(llvm_name(value), "__llvm_profile_shadow_") ||
                     span_starts_with(llvm_name(value), "__llvm_profile_sections_"));
}

/* Both HIP and the collector are told of each. HIP would abort on a name that the device lacks. */
static bool registers_shadow(LLVMValueRef instruction)
{
    struct span callee;

    if (!llvm.LLVMIsACallInst(instruction))
        return false;
    callee = llvm_name(llvm.LLVMGetCalledValue(instruction));
    return span_starts_with(callee, REGISTER_PREFIX) ||
           (span_is(callee, "__hipRegisterVar") && is_shadow(llvm.LLVMGetOperand(instruction, 1)));
}

static void remove_calls(LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = llvm.LLVMGetFirstBasicBlock(function); block;
         block = llvm.LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = llvm.LLVMGetFirstInstruction(block), next; at; at = next) {
            next = llvm.LLVMGetNextInstruction(at);
            if (registers_shadow(at))
                llvm.LLVMInstructionEraseFromParent(at);
        }
    }
}

/* With relocatable code, the link makes the calls to HIP from a table of such entries. */
static bool is_shadow_entry(LLVMValueRef global)
{
    LLVMValueRef entry = llvm.LLVMGetInitializer(global), field;

    if (!entry || !span_starts_with(llvm_name(global), ".offloading.entry.") ||
        llvm.LLVMGetFirstUse(global))
        return false;
    for (unsigned i = 0; (field = llvm.LLVMGetAggregateElement(entry, i)); i++)
        if (is_shadow(field))
            return true;
    return false;
}

static int remove_registration(LLVMModuleRef module, const struct edit_input *input)
{
    (void)input;
    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function;
         function = llvm.LLVMGetNextFunction(function))
        remove_calls(function);
    for (LLVMValueRef global = llvm.LLVMGetFirstGlobal(module), next; global; global = next) {
        next = llvm.LLVMGetNextGlobal(global);
        if (is_shadow_entry(global))
            llvm.LLVMDeleteGlobal(global);
    }
    return 0;
}

int collector_run_without(struct build *build, struct command *job)
{
    struct command first = {0};
    int status;

    if (!job_is_compiler(job)) {
        /* The archive stays, for objects that were compiled without us. */
        job_replace(job, ANCHOR, "__llvm_profile_runtime");
        return refit_is_link(job) ? refit_run(build, job) : build_run(build, job, NULL);
    }
    command_append(&first, job);
    command_add(&first, "-disable-llvm-passes");
    status = edit_between(build, &first, remove_registration, NULL, job);
    command_free(&first);
    return status ? status : build_run(build, job, NULL);
}
