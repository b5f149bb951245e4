#include "report/sources.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/oom.h"
#include "profile/filters.h"

/* What nvcc generates for the host compiler. */
static const char *const generated_paths[] = {
    "*/tmpxft_*",    "*.cudafe1.*",     "*.fatbin.c",
    "*_dlink.reg.c", "*/crt/link.stub", "*nvcc_internal_extended_lambda_implementation"};

/* A folder with one of these is a toolkit's, wherever it was installed. */
static const char *const toolkit_headers[] = {"cuda_runtime_api.h", "hip/hip_runtime_api.h"};

static bool is_system(const char *path)
{
    struct buffer header = {0};
    bool found = filters_call_system_source(path);

    for (size_t i = 0; i < COUNT_OF(generated_paths); i++)
        found |= !fnmatch(generated_paths[i], path, 0);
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

void path_normalise(struct span path, struct buffer *result)
{
    char *here = span_starts_with(path, "/") ? NULL : getcwd(NULL, 0);

    buffer_truncate(result, 0);
    if (here)
        follow(result, span_of_string(here));
    follow(result, path);
    free(here);
}

/* "./src/" is "src". One that starts at the current folder or above it becomes absolute. */
static void tidy_glob(const char *glob, struct buffer *tidy)
{
    while (!strncmp(glob, "./", 2))
        glob += 1 + strspn(glob + 1, "/");
    buffer_truncate(tidy, 0);
    if (!*glob || !strcmp(glob, ".") || !strcmp(glob, "..") || !strncmp(glob, "../", 3))
        path_normalise(span_of_string(glob), tidy);
    else
        buffer_append_string(tidy, glob);
    while (tidy->size > 1 && span_ends_with(buffer_span(tidy), "/"))
        buffer_truncate(tidy, tidy->size - 1);
}

/* A glob may match the whole path, or any run of its components. */
static bool matches_any(const char *const *globs, size_t count, const char *path)
{
    struct buffer glob = {0};
    bool found = false;

    for (size_t i = 0; i < count && !found; i++) {
        tidy_glob(globs[i], &glob);
        found = !fnmatch(buffer_string(&glob), path, FNM_LEADING_DIR);
        for (const char *at = path; !found && (at = strchr(at, '/')); at++)
            found = !fnmatch(buffer_string(&glob), at + 1, FNM_LEADING_DIR);
    }
    buffer_free(&glob);
    return found;
}

static bool is_hidden(const struct sources *sources, const char *path)
{
    if (sources_excludes(sources, path))
        return true;
    if (sources->includes.count)
        return !matches_any(sources->includes.items, sources->includes.count, path);
    return !sources->system_headers && is_system(path);
}

/* The first that applies wins. */
static void remap(const struct sources *sources, struct buffer *path)
{
    struct buffer from = {0}, to = {0};

    for (size_t i = 0; i < sources->remaps.count; i++) {
        const char *rule = sources->remaps.items[i], *equals = strchr(rule, '=');

        path_normalise(span_of(rule, equals - rule), &from);
        if (span_starts_with(buffer_span(path), buffer_string(&from)) &&
            strchr("/", buffer_string(path)[from.size])) {
            path_normalise(span_of_string(equals + 1), &to);
            follow(&to, span_skip(buffer_span(path), from.size));
            buffer_free(path);
            *path = to;
            break;
        }
    }
    buffer_free(&from);
}

void sources_locate(const struct sources *sources, const char *path, struct buffer *local)
{
    path_normalise(span_of_string(path), local);
    remap(sources, local);
}

static void add_real_path(struct sources *sources, const char *real, uint32_t position)
{
    long at = set_add(&sources->real_paths, span_of_string(real));

    oom_unless(at >= 0 && ((size_t)at < sources->real_positions.count ||
                           array_push(&sources->real_positions, position)));
}

static long find_real_path(const struct sources *sources, const char *real)
{
    long at = real ? set_find(&sources->real_paths, span_of_string(real)) : -1;

    return at < 0 ? -1 : (long)sources->real_positions.items[at];
}

uint32_t sources_add_local(struct sources *sources, const char *path)
{
    struct buffer local = {0};
    long position;
    char *real;

    path_normalise(span_of_string(path), &local);
    position = set_find(&sources->paths, buffer_span(&local));
    real = position < 0 ? realpath(buffer_string(&local), NULL) : NULL;
    if (position < 0)
        position = find_real_path(sources, real);
    if (position < 0) {
        position = set_add(&sources->paths, buffer_span(&local));
        oom_unless(position >= 0 && array_push(&sources->run_ns, 0) &&
                   array_push(&sources->hidden, is_hidden(sources, buffer_string(&local))));
    }
    if (real)
        add_real_path(sources, real, position);
    free(real);
    buffer_free(&local);
    return position;
}

uint32_t sources_add(struct sources *sources, const char *path)
{
    struct buffer local = {0};
    uint32_t position;

    sources_locate(sources, path, &local);
    position = sources_add_local(sources, buffer_string(&local));
    buffer_free(&local);
    return position;
}

void sources_note_run(struct sources *sources, uint32_t position, uint64_t written_ns)
{
    uint64_t *oldest = &sources->run_ns.items[position];

    if (!*oldest || written_ns < *oldest)
        *oldest = written_ns;
}

bool sources_excludes(const struct sources *sources, const char *path)
{
    return matches_any(sources->excludes.items, sources->excludes.count, path);
}

void sources_free(struct sources *sources)
{
    free(sources->remaps.items);
    free(sources->includes.items);
    free(sources->excludes.items);
    set_free(&sources->paths);
    free(sources->hidden.items);
    free(sources->run_ns.items);
    set_free(&sources->real_paths);
    free(sources->real_positions.items);
}

const char *path_within(const char *folder, const char *path)
{
    size_t size = folder ? strlen(folder) : 0;

    if (size && folder[size - 1] == '/')
        size--;
    return folder && !strncmp(path, folder, size) && path[size] == '/' ? path + size + 1 : path;
}

const char *path_for_display(const char *path)
{
    static char *here;

    if (!here)
        here = getcwd(NULL, 0);
    return path_within(here, path);
}
