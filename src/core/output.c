#include "core/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "core/config.h"
#include "core/core.h"
#include "core/program.h"
#include "profile/pattern.h"

#define DEFAULT_NAME "default.profraw"

static uint64_t version_to_write(uint64_t version)
{
    uint32_t forced = config_get()->raw_version;

    return forced ? PROFILE_FLAGS(version) | forced : version;
}

int output_add(struct output **list, const char *triple, const char *compiled_name,
               const struct profile *counts)
{
    uint64_t version = version_to_write(counts->version);

    while (*list && ((*list)->total.version != version || strcmp((*list)->triple, triple) != 0))
        list = &(*list)->next;
    if (!*list) {
        struct output *output = calloc(1, sizeof(*output));

        if (!output)
            return -ENOMEM;
        buffer_append_string(&output->compiled_name, compiled_name);
        if (output->compiled_name.failed) {
            free(output);
            return -ENOMEM;
        }
        output->triple = triple;
        output->total.version = version;
        *list = output;
    }
    (*list)->changed = true;
    return profile_add(&(*list)->total, counts);
}

static void host_name(char *name, size_t size)
{
    if (gethostname(name, size) < 0)
        snprintf(name, size, "host");
    name[size - 1] = 0;
}

static const char *pattern_of(const struct output *output)
{
    if (config_get()->pattern)
        return config_get()->pattern;
    return output->compiled_name.size ? buffer_string(&output->compiled_name) : DEFAULT_NAME;
}

static bool is_discarded(const struct output *output)
{
    return !config_get()->folder && !strcmp(pattern_of(output), "/dev/null");
}

static int choose_path(struct output *output)
{
    const struct config *config = config_get();
    struct fault fault = {0};
    char host[256];
    struct pattern_values values = {
        .triple = output->triple,
        .start_folder = config->start_folder,
        .folder = config->folder,
        .host = host,
        .pid = getpid(),
        .signature = program_signature(),
        .variable = config_variable_span,
    };
    int error;

    host_name(host, sizeof(host));
    output->store = (struct store){
        .format = PROFILE_FORMAT(output->total.version),
        .started_ns = config->run_started_ns,
        .job = config->job,
    };
    error = pattern_expand(pattern_of(output), &values, &output->path, &output->store.accumulate,
                           &fault);
    if (error == -EINVAL) {
        log_warning("cannot use the file name %s: %s; using " DEFAULT_NAME, pattern_of(output),
                    fault.text);
        buffer_free(&output->path);
        error =
            pattern_expand(DEFAULT_NAME, &values, &output->path, &output->store.accumulate, &fault);
    }
    if (error)
        buffer_free(&output->path);
    return error;
}

int core_save_beside(const char *triple, const char *name, struct span contents,
                     struct buffer *path)
{
    struct output probe = {.triple = triple};
    int error = choose_path(&probe);
    const char *profile = buffer_string(&probe.path);

    buffer_printf(path, "%.*s%s.%s", (int)(file_base_name(profile) - profile), profile, triple,
                  name);
    buffer_free(&probe.path);
    if (error || path->failed || is_discarded(&probe))
        return error ? error : buffer_status(path);
    error = file_make_parents(buffer_string(path));
    if (!error)
        error = file_replace(buffer_string(path), contents);
    if (error) /* The counts are still good. */
        log_warning("cannot write %s: %s", buffer_string(path),
                    fault_text(&(struct fault){0}, error));
    return 0;
}

static void describe_kind(uint64_t version, char *tag, size_t size)
{
    unsigned variant = (version & ~PROFILE_FLAG_IR) >> 55;
    int used = snprintf(tag, size, "%s-v%u", version & PROFILE_FLAG_IR ? "ir" : "frontend",
                        PROFILE_FORMAT(version));

    if (variant)
        snprintf(tag + used, size - used, "-flags%x", variant);
}

/* Moves on to a file that fewer others write. */
static int divert(struct output *output, int error, const char *reason)
{
    struct buffer path = {0};
    char tag[300], host[256];

    if (error == -EEXIST && output->sharing == OUTPUT_SHARED) {
        describe_kind(output->total.version, tag, sizeof(tag));
        output->sharing = OUTPUT_BY_KIND;
    } else if (output->store.joined_ns) {
        return error; /* A second file would hold our earlier counts again. */
    } else {
        host_name(host, sizeof(host));
        snprintf(tag, sizeof(tag), "%s-%ld", host, (long)getpid());
        output->sharing = OUTPUT_OWN;
    }
    pattern_tag(buffer_string(&output->path), tag, &path);
    if (path.failed) {
        buffer_free(&path);
        return -ENOMEM;
    }
    log_warning("cannot add to %s: %s; writing %s", buffer_string(&output->path), reason,
                buffer_string(&path));
    buffer_free(&output->path);
    output->path = path;
    return 0;
}

static int store_somewhere(struct output *output, struct fault *fault)
{
    while (output->sharing != OUTPUT_OWN) {
        int error = store_add(&output->store, buffer_string(&output->path), &output->total,
                              &output->written, fault);

        if (error != -EEXIST && error != -ENOLCK)
            return error;
        error = divert(output, error,
                       error == -ENOLCK ? "the file cannot be locked" : fault_text(fault, error));
        if (error)
            return error;
        *fault = (struct fault){0};
    }
    return store_replace(&output->store, buffer_string(&output->path), &output->total);
}

static void remember_written(struct output *output)
{
    struct profile *written = &output->written, *total = &output->total;

    written->counters.count = total->counters.count;
    written->uniform.count = total->uniform.count;
    for (size_t i = 0; i < total->counters.count; i++)
        written->counters.items[i] = total->counters.items[i];
    for (size_t i = 0; i < total->uniform.count; i++)
        written->uniform.items[i] = total->uniform.items[i];
}

int output_write(struct output *output, bool unfinished, struct fault *fault)
{
    struct profile *written = &output->written, *total = &output->total;
    int error = 0;

    if (is_discarded(output))
        return 0;
    /* Once the file has the counts, noting that must not fail. */
    if (!array_reserve(&written->counters, total->counters.count - written->counters.count) ||
        !array_reserve(&written->uniform, total->uniform.count - written->uniform.count))
        error = -ENOMEM;
    if (!error && !output->path.size)
        error = choose_path(output);
    output->store.unfinished = unfinished;
    if (!error)
        error = store_somewhere(output, fault);
    if (error)
        return fault_set(fault, -error, "cannot write %s: %s",
                         output->path.size ? buffer_string(&output->path) : "the profile",
                         fault_text(fault, error));
    remember_written(output);
    output->changed = false;
    stat(buffer_string(&output->path), &output->stored);
    return 0;
}

/* gpuprof's own writers never change a file in place. */
bool output_was_overwritten(const struct output *output)
{
    const struct stat *then = &output->stored;
    struct stat now;

    return output->path.size && stat(buffer_string(&output->path), &now) == 0 &&
           file_same(&now, then) &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}
