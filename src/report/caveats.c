#include "report/caveats.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "profile/pattern.h"

/* Of processes or profiles, which all get much the same sentence. Messages are all listed. */
#define MOST_LISTED 20

static const struct {
    const char *label, *key;
    const char *one_more, *several_more;
} kinds[CAVEAT_KINDS] = {
    [CAVEAT_EARLIER] = {"Earlier run", "earlier", "profile is from an earlier run",
                        "profiles are from an earlier run"},
    [CAVEAT_UNSAVED] = {"Unsaved", "unsaved", "process has not saved its device counts",
                        "processes have not saved their device counts"},
    [CAVEAT_SKIPPED] = {"Skipped", "skipped", NULL, NULL},
    [CAVEAT_UNFINISHED] = {"Unfinished", "unfinished", "profile is marked unfinished",
                           "profiles are marked unfinished"},
    [CAVEAT_APPROXIMATE] = {"Approximate", "approximate", NULL, NULL},
    [CAVEAT_WARNING] = {"Warning", "warning", NULL, NULL},
};

const char *caveat_label(enum caveat_kind kind)
{
    return kinds[kind].label;
}

const char *caveat_key(enum caveat_kind kind)
{
    return kinds[kind].key;
}

void caveats_add(struct caveats *caveats, enum caveat_kind kind, const char *format, ...)
{
    struct set *sentences = &caveats->sentences[kind];
    va_list arguments;
    char *sentence;

    va_start(arguments, format);
    oom_unless(vasprintf(&sentence, format, arguments) >= 0);
    va_end(arguments);
    if (kinds[kind].one_more && sentences->members.count >= MOST_LISTED)
        caveats->unlisted[kind]++;
    else
        oom_unless(set_add(sentences, span_of_string(sentence)) >= 0);
    free(sentence);
}

void caveats_add_labelled(struct caveats *caveats, const char *text)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        size_t size = strlen(kinds[kind].label);

        if (!strncmp(text, kinds[kind].label, size) && !strncmp(text + size, ": ", 2))
            caveats_add(caveats, kind, "%s", text + size + 2);
    }
}

void caveats_warn(struct caveats *caveats, const char *format, ...)
{
    va_list arguments;
    char *sentence;

    va_start(arguments, format);
    oom_unless(vasprintf(&sentence, format, arguments) >= 0);
    va_end(arguments);
    if (set_find(&caveats->printed, span_of_string(sentence)) < 0)
        log_warning("%s", sentence);
    oom_unless(set_add(&caveats->printed, span_of_string(sentence)) >= 0);
    caveats_add(caveats, CAVEAT_WARNING, "%s", sentence);
    free(sentence);
}

/* With links resolved, and ending in a slash. NULL if there is no such file. */
static char *folder_of(const char *path)
{
    char *real = realpath(path, NULL);

    if (real)
        real[file_base_name(real) - real] = 0;
    return real;
}

static bool read_record(struct caveats *caveats, const char *path, bool applies)
{
    struct placed_record placed = {.applies = applies};
    char *real = realpath(path, NULL);
    struct fault fault = {0};
    long position = real ? set_find(&caveats->record_paths, span_of_string(real)) : -ENOENT;
    int error;

    if (position >= 0) {
        caveats->records.items[position].applies |= applies;
        free(real);
        return true;
    }
    error = run_record_read(path, true, &placed.record, &fault);
    if (!real || error == -ENOEXEC || error == -ENOENT) {
        free(real);
        run_record_free(&placed.record);
        return false;
    }
    if (error)
        caveats_add(caveats, CAVEAT_WARNING,
                    "cannot read the record %s, so counts may be missing or old: %s", path,
                    fault_text(&fault, error));
    placed.folder = folder_of(real);
    oom_unless(placed.folder && set_add(&caveats->record_paths, span_of_string(real)) >= 0 &&
               array_push(&caveats->records, placed));
    free(real);
    return true;
}

bool caveats_read_record(struct caveats *caveats, const char *path)
{
    return read_record(caveats, path, true);
}

static void search_folder(struct caveats *caveats, const char *folder)
{
    DIR *stream = opendir(folder);

    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        char *path;

        if (!span_ends_with(span_of_string(entry->d_name), RUN_RECORD_SUFFIX))
            continue;
        oom_unless(asprintf(&path, "%s%s", folder, entry->d_name) >= 0);
        read_record(caveats, path, false);
        free(path);
    }
    if (stream)
        closedir(stream);
}

void caveats_read_beside(struct caveats *caveats, const char *profile_path)
{
    char *real = realpath(profile_path, NULL), *folder = folder_of(profile_path);

    if (folder && set_find(&caveats->searched_folders, span_of_string(folder)) < 0) {
        oom_unless(set_add(&caveats->searched_folders, span_of_string(folder)) >= 0);
        search_folder(caveats, folder);
    }
    for (size_t i = 0; real && folder && i < caveats->records.count; i++) {
        struct placed_record *placed = &caveats->records.items[i];

        placed->applies |=
            !strcmp(placed->folder, folder) &&
            pattern_names_profile(buffer_string(&placed->record.name), file_base_name(real));
    }
    free(real);
    free(folder);
}

bool caveats_call_earlier(const struct caveats *caveats, const char *profile_path,
                          const struct raw_stamp *stamp)
{
    char *real = caveats->records.count && stamp->created_ns ? realpath(profile_path, NULL) : NULL;
    bool earlier = false;

    for (size_t i = 0; real && !earlier && i < caveats->records.count; i++) {
        const struct placed_record *placed = &caveats->records.items[i];
        const char *file = file_base_name(real);

        earlier = span_is(span_of(real, file - real), placed->folder) &&
                  run_record_calls_earlier(&placed->record, file, stamp);
    }
    free(real);
    return earlier;
}

static bool was_saved_after_all(const struct caveats *caveats, const struct fact *process)
{
    for (size_t i = 0; i < caveats->records.count; i++) {
        const struct fact *fact = run_record_find(&caveats->records.items[i].record, process);

        if (fact && fact->kind == FACT_SAVED)
            return true;
    }
    return false;
}

static void add_process(struct caveats *caveats, const struct fact *fact)
{
    int host_size = (int)strcspn(fact->text, " ");
    const char *program = fact->text + host_size + (fact->text[host_size] == ' ');

    if (caveats->sentences[CAVEAT_UNSAVED].members.count < MOST_LISTED &&
        was_saved_after_all(caveats, fact))
        return;
    caveats_add(caveats, CAVEAT_UNSAVED, "process %" PRIu64 " (%s) on %.*s %s", fact->pid, program,
                host_size, fact->text,
                fact->kind == FACT_UNREAD
                    ? "could not read its last device counts, as after a kernel fault; "
                      "gpuprof-exec --rescue can keep them"
                    : "has not saved its last device counts: it crashed, was killed or still runs; "
                      "gpuprof-exec --rescue or --interval can keep them");
}

static void add_fact(struct caveats *caveats, const struct fact *fact)
{
    switch (fact->kind) {
    case FACT_UNSAVED:
    case FACT_UNREAD:
        add_process(caveats, fact);
        break;
    case FACT_MORE_UNSAVED:
        caveats->unlisted[CAVEAT_UNSAVED] += fact->count;
        break;
    case FACT_SKIPPED:
        caveats_add(caveats, CAVEAT_SKIPPED, "the run skipped %s", fact->text);
        break;
    case FACT_APPROXIMATE:
        caveats_add(caveats, CAVEAT_APPROXIMATE, "%s", fact->text);
        break;
    case FACT_WARNING:
        caveats_add(caveats, CAVEAT_WARNING, "%s", fact->text);
        break;
    case FACT_MORE_MESSAGES:
        caveats_add(caveats, CAVEAT_WARNING,
                    "the run had more to say of skipped images or approximate counts than its "
                    "record has room for");
        break;
    default: /* Earlier profiles are named as they are read. */
        break;
    }
}

void caveats_finish(struct caveats *caveats)
{
    for (size_t i = 0; i < caveats->records.count; i++) {
        const struct placed_record *placed = &caveats->records.items[i];

        for (size_t j = 0; placed->applies && j < placed->record.facts.count; j++)
            add_fact(caveats, &placed->record.facts.items[j]);
    }
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        size_t more = caveats->unlisted[kind];
        char sentence[100];

        if (!more)
            continue;
        snprintf(sentence, sizeof(sentence), "%zu more %s", more,
                 more == 1 ? kinds[kind].one_more : kinds[kind].several_more);
        oom_unless(set_add(&caveats->sentences[kind], span_of_string(sentence)) >= 0);
    }
}

bool caveats_any(const struct caveats *caveats)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++)
        if (caveats->sentences[kind].members.count)
            return true;
    return false;
}

void caveats_free(struct caveats *caveats)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++)
        set_free(&caveats->sentences[kind]);
    for (size_t i = 0; i < caveats->records.count; i++) {
        free(caveats->records.items[i].folder);
        run_record_free(&caveats->records.items[i].record);
    }
    free(caveats->records.items);
    set_free(&caveats->printed);
    set_free(&caveats->record_paths);
    set_free(&caveats->searched_folders);
}
