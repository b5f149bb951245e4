#include "cc/clang/edit.h"

#include "base/file.h"
#include "cc/clang/job.h"

bool edit_is_possible(const struct command *job)
{
    return job_action(job) && !command_has(job, "-disable-llvm-passes");
}

static int edit_file(struct build *build, const struct command *job, edit_function edit,
                     void *context, const char *path)
{
    LLVMModuleRef module = NULL;
    struct buffer bitcode = {0};
    struct fault fault = {0};
    int error = llvm_open(build, job, &fault);

    if (!error)
        error = file_read(path, &bitcode);
    if (!error)
        error = llvm_read_module(buffer_span(&bitcode), &module, &fault);
    if (!error)
        error =
            edit(module, &(struct edit_input){build, job, buffer_span(&bitcode), &fault, context});
    if (!error)
        error = llvm_write_module(module, path, &fault);
    llvm_close_module(module);
    buffer_free(&bitcode);
    return error ? launch_fail(job_value(job, "-main-file-name"), fault_text(&fault, error)) : 0;
}

int edit_between(struct build *build, struct command *first, edit_function edit, void *context,
                 struct command *second)
{
    const char *path = build_temporary(build, ".bc");
    int status;

    job_replace(first, job_action(first), "-emit-llvm-bc");
    job_set_value(first, "-o", path);
    job_remove(first, "-fembed-offload-object=", 0);
    job_read_bitcode(second, path);
    status = build_run(build, first, NULL);
    return status ? status : edit_file(build, first, edit, context, path);
}
