#include "core/totals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "core/config.h"
#include "core/program.h"
#include "profile/pattern.h"

/* A fault has little room, and the reason matters more than the start of a path. */
#define LONGEST_PATH_SHOWN 250

static uint64_t version_to_write(uint64_t version)
{
    uint32_t forced = config_get()->raw_version;

    return forced ? PROFILE_FLAGS(version) | forced : version;
}

static bool takes(const struct totals *totals, const char *triple, uint64_t version)
{
    return totals->counts.version == version_to_write(version) && !strcmp(totals->triple, triple);
}

int totals_add(struct totals **list, const char *triple, const char *compiled_name,
               const struct profile *counts)
{
    while (*list && !takes(*list, triple, counts->version))
        list = &(*list)->next;
    if (!*list) {
        struct totals *totals = calloc(1, sizeof(*totals));

        if (!totals)
            return -ENOMEM;
        buffer_append_string(&totals->compiled_name, compiled_name);
        if (totals->compiled_name.failed) {
            free(totals);
            return -ENOMEM;
        }
        totals->triple = triple;
        totals->counts.version = version_to_write(counts->version);
        *list = totals;
    }
    (*list)->changed = true;
    return profile_add(&(*list)->counts, counts);
}

static const char *pattern_of(const struct totals *totals)
{
    if (config_get()->pattern)
        return config_get()->pattern;
    return totals->compiled_name.size ? buffer_string(&totals->compiled_name) : PATTERN_DEFAULT;
}

static bool is_discarded(const struct totals *totals)
{
    return pattern_discards(pattern_of(totals), config_get()->folder);
}

/* Falls back on the default name, and says in `fault` why. */
static int expand(const char *pattern, const char *triple, struct buffer *path, bool *accumulate,
                  struct fault *fault)
{
    const struct config *config = config_get();
    struct pattern_values values = {
        .triple = triple,
        .start_folder = config->start_folder,
        .folder = config->folder,
        .host = config->host,
        .pid = getpid(),
        .signature = program_signature(),
        .variable = config_variable_span,
    };
    int error = pattern_expand(pattern, &values, path, accumulate, fault);

    if (error == -EINVAL) {
        buffer_free(path);
        error = pattern_expand(PATTERN_DEFAULT, &values, path, accumulate, fault);
    }
    if (error)
        buffer_free(path);
    return error;
}

static int choose_path(struct totals *totals)
{
    struct fault fault = {0};
    int error;

    totals->store =
        (struct store){.format = PROFILE_FORMAT(totals->counts.version), .run = config_get()->run};
    error = expand(pattern_of(totals), totals->triple, &totals->path, &totals->store.accumulate,
                   &fault);
    if (fault.text[0])
        log_warning("cannot use the file name %s: %s; using " PATTERN_DEFAULT, pattern_of(totals),
                    fault.text);
    return error;
}

int totals_name(const struct totals *list, struct buffer *name, bool *accumulate)
{
    static const struct totals none;
    const struct totals *first = list ? list : &none;

    if (is_discarded(first))
        return -ENOENT;
    return expand(pattern_of(first), NULL, name, accumulate, &(struct fault){0});
}

int totals_locate(struct totals *list, const char *triple, uint64_t version, struct totals **found)
{
    while (list && !takes(list, triple, version))
        list = list->next;
    *found = list;
    if (!list || is_discarded(list))
        return -ENOENT;
    return list->path.size ? 0 : choose_path(list);
}

int totals_save_beside(const char *triple, const char *name, struct span contents,
                       struct buffer *path)
{
    struct totals probe = {.triple = triple};
    int error = choose_path(&probe);
    const char *profile = buffer_string(&probe.path);

    buffer_printf(path, "%.*s%s.%s", (int)(file_base_name(profile) - profile), profile, triple,
                  name);
    buffer_free(&probe.path);
    if (error || path->failed || is_discarded(&probe))
        return error ? error : buffer_status(path);
    error = file_make_parents(buffer_string(path));
    if (!error)
        error = draft_replace_file(buffer_string(path), contents, DRAFT_PRIVATE);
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
static int choose_other_file(struct totals *totals, int error, const char *reason)
{
    struct buffer path = {0};
    char tag[300];

    if (error == -EEXIST && totals->sharing == FILE_SHARED) {
        describe_kind(totals->counts.version, tag, sizeof(tag));
        totals->sharing = FILE_BY_KIND;
    } else if (totals->store.joined_ns) {
        return error; /* A second file would hold our earlier counts again. */
    } else {
        snprintf(tag, sizeof(tag), "%s-%ld", config_get()->host, (long)getpid());
        totals->sharing = FILE_OWN;
    }
    pattern_tag(buffer_string(&totals->path), tag, &path);
    if (path.failed) {
        buffer_free(&path);
        return -ENOMEM;
    }
    log_warning("cannot add to %s: %s; writing %s", buffer_string(&totals->path), reason,
                buffer_string(&path));
    buffer_free(&totals->path);
    totals->path = path;
    return 0;
}

static int store_somewhere(struct totals *totals, struct fault *fault)
{
    while (totals->sharing != FILE_OWN) {
        int error = store_add(&totals->store, buffer_string(&totals->path), &totals->counts,
                              &totals->written, fault);

        if (error != -EEXIST && error != -ENOLCK)
            return error;
        error = choose_other_file(totals, error,
                                  error == -ENOLCK ? "the file cannot be locked"
                                                   : fault_text(fault, error));
        if (error)
            return error;
        *fault = (struct fault){0};
    }
    return store_replace(&totals->store, buffer_string(&totals->path), &totals->counts);
}

/* Records are only ever added, so `copy` never has more counters than `total`. */
static bool make_room(struct profile *copy, const struct profile *total)
{
    return array_reserve(&copy->counters, total->counters.count - copy->counters.count) &&
           array_reserve(&copy->uniform, total->uniform.count - copy->uniform.count) &&
           array_reserve(&copy->bitmap, total->bitmap.count - copy->bitmap.count);
}

/* Counters that `from` lacks become zero. */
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

bool totals_keep(struct totals *totals)
{
    if (!make_room(&totals->kept, &totals->counts))
        return false;
    copy_counts(&totals->kept, &totals->counts);
    return true;
}

void totals_rewind(struct totals *totals)
{
    overwrite_counts(&totals->counts, &totals->kept);
    totals->changed = true;
}

static int explain_failure(const struct totals *totals, int error, struct fault *fault)
{
    size_t size = totals->path.size,
           cut = size > LONGEST_PATH_SHOWN ? size - LONGEST_PATH_SHOWN : 0;

    return fault_set(fault, -error, "cannot write %s%s: %s", cut ? "..." : "",
                     size ? buffer_string(&totals->path) + cut : "the profile",
                     fault_text(fault, error));
}

int totals_write(struct totals *totals, bool unfinished, struct fault *fault)
{
    struct profile *written = &totals->written, *total = &totals->counts;
    int error = 0;

    if (is_discarded(totals))
        return 0;
    /* Once the file has the counts, noting that must not fail. */
    if (!make_room(written, total))
        error = -ENOMEM;
    if (!error && !totals->path.size)
        error = choose_path(totals);
    totals->store.unfinished = unfinished;
    if (!error)
        error = store_somewhere(totals, fault);
    if (error)
        return explain_failure(totals, error, fault);
    copy_counts(written, total);
    totals->changed = false;
    totals->marked = unfinished;
    stat(buffer_string(&totals->path), &totals->stored);
    return 0;
}

/* gpuprof's own writers never change a file in place. */
bool totals_were_overwritten(const struct totals *totals)
{
    const struct stat *then = &totals->stored;
    struct stat now;

    return totals->path.size && stat(buffer_string(&totals->path), &now) == 0 &&
           file_same(&now, then) &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}
