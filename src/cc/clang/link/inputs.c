#include "cc/clang/link/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cc/clang/job.h"

static int add_file(struct inputs *inputs, size_t word, const char *path)
{
    struct module module = {.file = inputs->files.count};
    size_t known = inputs->modules.count;
    struct span bytes, rest;
    struct stat file;
    bool kept = true;

    /* Opening a pipe would take its contents from the compiler. */
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || strstr(file_base_name(path), ".so.") ||
        span_ends_with(span_of_string(path), ".so") || file_map(path, &bytes))
        return 0;
    for (rest = bytes; kept && twin_next(&rest, &module.twin);)
        kept = array_push(&inputs->modules, module);
    if (kept && inputs->modules.count > known &&
        (kept = array_push(&inputs->files, (struct input_file){word, bytes, NULL})))
        return 0;
    inputs->modules.count = known;
    file_unmap(bytes);
    return kept ? 0 : -ENOMEM;
}

/* Of "-Xvalue" or "-X value". NULL if the word is not that option. */
static const char *value_of(char *const *word, const char *option)
{
    return strncmp(*word, option, 2) ? NULL : (*word)[2] ? *word + 2 : word[1];
}

static bool is_in_folder(struct buffer *path, const char *folder, const char *name,
                         const char *suffix)
{
    buffer_truncate(path, 0);
    if (*name == ':')
        buffer_printf(path, "%s/%s", folder, name + 1);
    else
        buffer_printf(path, "%s/lib%s%s", folder, name, suffix);
    return access(buffer_string(path), F_OK) == 0;
}

static int add_library(struct inputs *inputs, const struct command *job, size_t word,
                       const char *name)
{
    struct buffer path = {0};
    int error = 0;

    for (size_t i = 1; i < job->words.count; i++) {
        const char *folder = value_of(&job->words.items[i], "-L");

        if (folder &&
            (is_in_folder(&path, folder, name, ".so") || is_in_folder(&path, folder, name, ".a"))) {
            error = add_file(inputs, word, buffer_string(&path));
            break;
        }
    }
    buffer_free(&path);
    return error;
}

int inputs_find(struct inputs *inputs, const struct command *job)
{
    int error = 0;

    for (size_t i = 1; !error && i < job->words.count; i++) {
        const char *word = job->words.items[i];

        if (!strcmp(word, "-o"))
            i++;
        else if (!strncmp(word, "-l", 2) && word[2])
            error = add_library(inputs, job, i, word + 2);
        else if (word[0] != '-')
            error = add_file(inputs, i, word);
    }
    return error;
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
        job_set_word(job, file->word, file->copy);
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
