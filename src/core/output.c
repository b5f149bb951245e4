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

static bool takes(const struct output *output, const char *triple, uint64_t version)
{
    return output->total.version == version_to_write(version) && !strcmp(output->triple, triple);
}

int output_add(struct output **list, const char *triple, const char *compiled_name,
               const struct profile *counts)
{
    while (*list && !takes(*list, triple, counts->version))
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
        output->total.version = version_to_write(counts->version);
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

int output_locate(struct output *list, const char *triple, uint64_t version, struct output **found)
{
    while (list && !takes(list, triple, version))
        list = list->next;
    *found = list;
    if (!list || is_discarded(list))
        return -ENOENT;
    return list->path.size ? 0 : choose_path(list);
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

/* Totals only grow, so `copy` is never the longer. */
static bool make_room(struct profile *copy, const struct profile *total)
{
    return array_reserve(&copy->counters, total->counters.count - copy->counters.count) &&
           array_reserve(&copy->uniform, total->uniform.count - copy->uniform.count) &&
           array_reserve(&copy->bitmap, total->bitmap.count - copy->bitmap.count);
}

/* Zeros stand for what `from` lacks. */
static void overwrite_counts(struct profile *to, const struct profile *from)
{
    for (size_t i = 0; i < to->counters.count; i++)
        to->counters.items[i] = i < from->counters.count ? from->counters.items[i] : 0;
    for (size_t i = 0; i < to->uniform.count; i++)
        to->uniform.items[i] = i < from->uniform.count ? from->uniform.items[i] : 0;
    for (size_t i = 0; i < to->bitmap.count; i++)
        to->bitmap.items[i] = i < from->bitmap.count ? from->bitmap.items[i] : 0;
}

static void copy_counts(struct profile *copy, const struct profile *total)
{
    copy->counters.count = total->counters.count;
    copy->uniform.count = total->uniform.count;
    copy->bitmap.count = total->bitmap.count;
    overwrite_counts(copy, total);
}

bool output_keep(struct output *output)
{
    if (!make_room(&output->kept, &output->total))
        return false;
    copy_counts(&output->kept, &output->total);
    return true;
}

void output_rewind(struct output *output)
{
    overwrite_counts(&output->total, &output->kept);
    output->changed = true;
}

int output_write(struct output *output, bool unfinished, struct fault *fault)
{
    struct profile *written = &output->written, *total = &output->total;
    int error = 0;

    if (is_discarded(output))
        return 0;
    /* Once the file has the counts, noting that must not fail. */
    if (!make_room(written, total))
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
    copy_counts(written, total);
    output->changed = false;
    output->marked = unfinished;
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
