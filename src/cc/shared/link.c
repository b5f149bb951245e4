#include "cc/shared/link.h"

#include <unistd.h>

#include "base/file.h"
#include "cc/shared/twin.h"
#include "image/cubin.h"
#include "image/walk.h"
#include "profile/triple.h"

static int visit_file(const char *path, size_t word, link_visit visit, void *context)
{
    struct span bytes, rest;
    struct stat file;

    /* Opening a pipe would take its contents from the compiler. */
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || strstr(file_base_name(path), ".so.") ||
        span_ends_with(span_of_string(path), ".so") || file_map(path, &bytes))
        return 0;
    rest = bytes;
    if (twin_next(&rest, &(struct twin){0}))
        return visit(word, bytes, context);
    file_unmap(bytes);
    return 0;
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

static int visit_library(const struct command *job, size_t word, const char *name, link_visit visit,
                         void *context)
{
    struct buffer path = {0};
    int error = 0;

    for (size_t i = 1; i < job->words.count; i++) {
        const char *folder = value_of(&job->words.items[i], "-L");

        if (folder &&
            (is_in_folder(&path, folder, name, ".so") || is_in_folder(&path, folder, name, ".a"))) {
            error = visit_file(buffer_string(&path), word, visit, context);
            break;
        }
    }
    buffer_free(&path);
    return error;
}

int link_each_input(const struct command *job, link_visit visit, void *context)
{
    int error = 0;

    for (size_t i = 1; !error && i < job->words.count; i++) {
        const char *word = job->words.items[i];

        if (!strcmp(word, "-o"))
            i++;
        else if (!strncmp(word, "-l", 2) && word[2])
            error = visit_library(job, i, word + 2, visit, context);
        else if (word[0] != '-')
            error = visit_file(word, i, visit, context);
    }
    return error;
}

static int is_open(const struct cubin_function *function, void *context)
{
    (void)context;
    return function->has_open_stack;
}

static int image_has_open_stack(const struct image *image, void *fault)
{
    return image->format == IMAGE_ELF && triple_is_nvidia(image->triple)
               ? cubin_each_function(image->bytes, is_open, NULL, fault)
               : 0;
}

bool link_may_recurse(const char *path)
{
    struct span bytes = {0};
    struct fault fault;
    bool found = file_map(path, &bytes) || image_walk(bytes, image_has_open_stack, &fault, &fault);

    file_unmap(bytes);
    return found;
}
