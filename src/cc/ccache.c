#include "cc/ccache.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/process.h"

/* A variable would hide what ccache's configuration files say, so ask ccache for what holds. */
static void get_setting(const char *ccache, const char *key, const char *variable,
                        struct buffer *value)
{
    struct command command = {0};
    struct buffer ignored = {0};

    if (getenv(variable)) {
        buffer_append_string(value, getenv(variable));
        return;
    }
    command_add_all(&command, ccache, "--get-config", key, NULL);
    buffer_truncate(
        value, command_run(&command, value, &ignored) ? 0 : strcspn(buffer_string(value), "\n"));
    command_free(&command);
    buffer_free(&ignored);
}

static int set_variable(const char *variable, struct buffer *value)
{
    int error = value->failed || setenv(variable, buffer_string(value), 1) < 0 ? -ENOMEM : 0;

    buffer_free(value);
    return error;
}

static bool has_word_named(const char *words, const char *name)
{
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        const char *slash;

        size = strcspn(words, " ");
        slash = memrchr(words, '/', size);
        if (span_is(span_skip(span_of(words, size), slash ? slash + 1 - words : 0), name))
            return true;
    }
    return false;
}

static int add_prefix(const char *ccache, const char *self)
{
    const char *name = file_base_name(self), *folders = getenv("PATH");
    struct buffer prefix = {0}, path = {0};
    int error = 0;

    /* ccache splits its prefix at spaces, but looks names up on PATH. */
    if (strchr(self, ' ')) {
        buffer_printf(&path, "%.*s:%s", (int)(name - self - 1), self,
                      folders ? folders : "/usr/bin:/bin");
        error = set_variable("PATH", &path);
        self = name;
    }
    get_setting(ccache, "prefix_command", "CCACHE_PREFIX", &prefix);
    if (!has_word_named(buffer_string(&prefix), name))
        buffer_printf(&prefix, "%s%s", prefix.size ? " " : "", self);
    return set_variable("CCACHE_PREFIX", &prefix) ? -ENOMEM : error;
}

static int add_hashed_files(const char *ccache, const char *self)
{
    const char *inputs = getenv("GPUPROF_CCACHE_FILES");
    struct buffer files = {0};

    get_setting(ccache, "extra_files_to_hash", "CCACHE_EXTRAFILES", &files);
    buffer_printf(&files, "%s%s", files.size ? ":" : "", self);
    if (inputs && *inputs)
        buffer_printf(&files, ":%s", inputs);
    return set_variable("CCACHE_EXTRAFILES", &files);
}

int ccache_prepare(const char *ccache)
{
    char *self = realpath("/proc/self/exe", NULL);
    int error;

    if (!self)
        return -errno;
    error = add_prefix(ccache, self);
    if (!error)
        error = add_hashed_files(ccache, self);
    free(self);
    return error;
}

char *ccache_find(const char *program)
{
    struct buffer path = {0};
    char *real = process_find_program(program, &path) ? NULL : realpath(buffer_string(&path), NULL);

    buffer_free(&path);
    if (real && !strcmp(file_base_name(real), "ccache"))
        return real;
    free(real);
    return NULL;
}
