#include "report/sources.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/oom.h"

static const char *const system_paths[] = {
    "/usr/include/*",
    "/usr/lib/*",
    "/usr/local/include/*",
    "/usr/local/cuda[/-]*",
    "/opt/cuda/*",
    "/opt/rocm[/-]*",
    "*/targets/*-linux/include/*",
    "*/include/c++/*",
    "*/lib/clang/*/include/*",
};

/* A folder with one of these is a toolkit's, wherever it was installed. */
static const char *const toolkit_headers[] = {"cuda_runtime_api.h", "hip/hip_runtime_api.h"};

static bool is_system(const char *path)
{
    struct buffer header = {0};
    bool found = false;

    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        found |= !fnmatch(system_paths[i], path, 0);
    for (const char *at = path; !found && (at = strstr(at, "/include/")); at++) {
        for (size_t i = 0; i < COUNT_OF(toolkit_headers); i++) {
            buffer_truncate(&header, 0);
            buffer_printf(&header, "%.*s/include/%s", (int)(at - path), path, toolkit_headers[i]);
            found |= access(buffer_string(&header), F_OK) == 0;
        }
    }
    buffer_free(&header);
    return found;
}

/* A glob may match the whole path, or any run of its components. */
static bool matches_any(const char *const *globs, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++) {
        char *glob = strdup(globs[i]);
        size_t size = strlen(globs[i]);
        bool found;

        oom_unless(glob);
        if (size > 1 && glob[size - 1] == '/')
            glob[size - 1] = 0;
        found = !fnmatch(glob, path, FNM_LEADING_DIR);
        for (const char *at = path; !found && (at = strchr(at, '/')); at++)
            found = !fnmatch(glob, at + 1, FNM_LEADING_DIR);
        free(glob);
        if (found)
            return true;
    }
    return false;
}

static bool is_hidden(const struct sources *sources, const char *path)
{
    if (matches_any(sources->excludes.items, sources->excludes.count, path))
        return true;
    if (sources->includes.count)
        return !matches_any(sources->includes.items, sources->includes.count, path);
    return !sources->system_headers && is_system(path);
}

/* Follows `path` from the folder in `result`, by its text alone: the files may be elsewhere. */
static void follow(struct buffer *result, struct span path)
{
    while (path.size) {
        const uint8_t *slash = memchr(path.data, '/', path.size);
        struct span word = span_of(path.data, slash ? (size_t)(slash - path.data) : path.size);

        if (span_is(word, "..") && result->size)
            buffer_truncate(result, strrchr(buffer_string(result), '/') - buffer_string(result));
        else if (word.size && !span_is(word, ".") && !span_is(word, ".."))
            buffer_printf(result, "/%.*s", SPAN_FORMAT(word));
        path = span_skip(path, word.size + 1);
    }
    oom_unless(!result->failed);
}

static void normalise(struct span path, struct buffer *result)
{
    char *here = span_starts_with(path, "/") ? NULL : getcwd(NULL, 0);

    buffer_truncate(result, 0);
    if (here)
        follow(result, span_of_string(here));
    follow(result, path);
    free(here);
}

/* The first that applies wins. */
static void remap(const struct sources *sources, struct buffer *path)
{
    struct buffer from = {0}, to = {0};

    for (size_t i = 0; i < sources->remaps.count; i++) {
        const char *rule = sources->remaps.items[i], *equals = strchr(rule, '=');

        normalise(span_of(rule, equals - rule), &from);
        if (span_starts_with(buffer_span(path), buffer_string(&from)) &&
            strchr("/", buffer_string(path)[from.size])) {
            normalise(span_of_string(equals + 1), &to);
            follow(&to, span_skip(buffer_span(path), from.size));
            buffer_free(path);
            *path = to;
            break;
        }
    }
    buffer_free(&from);
}

uint32_t sources_add(struct sources *sources, const char *path)
{
    struct buffer local = {0};
    long position;

    normalise(span_of_string(path), &local);
    remap(sources, &local);
    position = set_add(&sources->paths, buffer_span(&local));
    oom_unless(position >= 0);
    if ((size_t)position == sources->hidden.count)
        oom_unless(array_push(&sources->hidden, is_hidden(sources, buffer_string(&local))));
    buffer_free(&local);
    return position;
}

void sources_free(struct sources *sources)
{
    free(sources->remaps.items);
    free(sources->includes.items);
    free(sources->excludes.items);
    set_free(&sources->paths);
    free(sources->hidden.items);
}
