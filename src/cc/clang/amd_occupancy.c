#include "cc/clang/amd_occupancy.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "cc/clang/edit.h"
#include "cc/clang/job.h"

#define ATTRIBUTE "amdgpu-waves-per-eu"
#define OCCUPANCY_COMMENT "\n; Occupancy: "

/* OpenMP's runtime is not in sight, and never needs all of a kernel's teams at once. */
void amd_occupancy_measure(struct build *build, const struct command *plain,
                           struct buffer *assembly)
{
    const char *path = build_temporary(build, ".s");
    struct command job = {0};
    struct buffer messages = {0};

    if (!edit_is_possible(plain) || job_has(plain, "-fopenmp"))
        return;
    job_append(&job, plain);
    job_replace(&job, job_action(plain), "-S");
    job_set_value(&job, "-o", path);
    job_drop_side_outputs(&job);
    job_remove(&job, "-flto", 0);
    job_remove(&job, "-fno-verbose-asm", 0);
    if (!build_try(build, &job, &messages))
        file_read(path, assembly);
    buffer_free(&messages);
    command_free(&job);
}

/* 0 if the compiler could not tell, as of a kernel that calls into another file. */
static unsigned plain_waves(const char *assembly, struct span kernel)
{
    struct buffer heading = {0};
    const char *at;

    buffer_printf(&heading, ".amdhsa_kernel %.*s\n", SPAN_FORMAT(kernel));
    at = heading.failed ? NULL : strstr(assembly, buffer_string(&heading));
    at = at ? strstr(at, OCCUPANCY_COMMENT) : NULL;
    buffer_free(&heading);
    return at ? strtoul(at + strlen(OCCUPANCY_COMMENT), NULL, 10) : 0;
}

/* The attribute is "LEAST" or "LEAST,MOST". */
static void ask_for_waves(LLVMModuleRef module, LLVMValueRef kernel, unsigned waves)
{
    LLVMAttributeRef given = llvm.LLVMGetStringAttributeAtIndex(kernel, LLVMAttributeFunctionIndex,
                                                                ATTRIBUTE, strlen(ATTRIBUTE));
    unsigned size = 0;
    const char *range = given ? llvm.LLVMGetStringAttributeValue(given, &size) : "";
    const char *comma = memchr(range, ',', size);
    char value[32];

    snprintf(value, sizeof(value), "%u%.*s", waves, comma ? (int)(range + size - comma) : 0,
             comma ? comma : "");
    llvm.LLVMAddAttributeAtIndex(kernel, LLVMAttributeFunctionIndex,
                                 llvm.LLVMCreateStringAttribute(llvm.LLVMGetModuleContext(module),
                                                                ATTRIBUTE, strlen(ATTRIBUTE), value,
                                                                strlen(value)));
}

void amd_occupancy_keep(LLVMModuleRef module, const struct buffer *assembly)
{
    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function;
         function = llvm.LLVMGetNextFunction(function)) {
        unsigned waves = llvm.LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv
                             ? plain_waves(buffer_string(assembly), llvm_name(function))
                             : 0;

        if (waves)
            ask_for_waves(module, function, waves);
    }
}
