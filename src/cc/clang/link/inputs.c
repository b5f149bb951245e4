#include "cc/clang/link/inputs.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "cc/clang/job.h"
#include "cc/shared/link.h"

static int add_file(size_t word, struct span bytes, void *context)
{
    struct inputs *inputs = context;
    struct module module = {.file = inputs->files.count};
    bool kept = array_push(&inputs->files, (struct input_file){word, bytes, NULL});

    if (!kept)
        file_unmap(bytes);
    while (kept && twin_next(&bytes, &module.twin))
        kept = array_push(&inputs->modules, module);
    return kept ? 0 : -ENOMEM;
}

int inputs_find(struct inputs *inputs, const struct command *job)
{
    return link_each_input(job, add_file, inputs);
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->modules.count; i++) {
        llvm_close_module(inputs->modules.items[i].ir);
        buffer_free(&inputs->modules.items[i].losses);
    }
    for (size_t i = 0; i < inputs->files.count; i++)
        file_unmap(inputs->files.items[i].bytes);
    free(inputs->modules.items);
    free(inputs->files.items);
}

static bool is_replaced(const struct module *module, bool plain)
{
    return module->use != USE_CODE || (plain && module_is_bitcode(module));
}

/* `scratch` is a file that may be overwritten. */
static int append_replacement(const struct module *module, bool plain, const char *scratch,
                              struct buffer *out, struct fault *fault)
{
    bool edited = module->ir && !plain;
    struct buffer bitcode = {0};
    int error = edited ? llvm_write_module(module->ir, scratch, fault) : 0;

    if (!error && edited)
        error = file_read(scratch, &bitcode);
    if (!error &&
        !twin_replace(&module->twin, edited ? buffer_span(&bitcode) : module->twin.twin, out))
        error = fault_set(fault, EFBIG, "the code of %s has outgrown its place in the object",
                          module->twin.label.source);
    buffer_free(&bitcode);
    return error;
}

/* Every module keeps its size and place, so the containers around it need not be understood. */
static int substitute_file(struct inputs *inputs, size_t index, struct build *build, bool plain,
                           struct command *job, struct fault *fault)
{
    struct input_file *file = &inputs->files.items[index];
    struct buffer contents = {0};
    int error = 0;

    for (size_t i = 0; !error && i < inputs->modules.count; i++) {
        const struct module *module = &inputs->modules.items[i];

        if (module->file != index || !is_replaced(module, plain))
            continue;
        if (!file->copy)
            file->copy = build_temporary(build, span_starts_with(file->bytes, "!<") ? ".a" : ".o");
        buffer_append(&contents, file->bytes.data + contents.size,
                      module->twin.whole.data - file->bytes.data - contents.size);
        error = append_replacement(module, plain, file->copy, &contents, fault);
        error = error ? error : buffer_status(&contents);
    }
    if (!error && contents.size) {
        buffer_append_span(&contents, span_skip(file->bytes, contents.size));
        error = contents.failed ? -ENOMEM : file_overwrite(file->copy, buffer_span(&contents));
        command_set_word(job, file->word, file->copy);
    }
    buffer_free(&contents);
    return error;
}

int inputs_substitute(struct inputs *inputs, struct build *build, bool plain, struct command *job,
                      struct fault *fault)
{
    int error = job->failed ? -ENOMEM : 0;

    for (size_t i = 0; !error && i < inputs->files.count; i++)
        error = substitute_file(inputs, i, build, plain, job, fault);
    return error;
}
