#include "report/gate.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/oom.h"
#include "profile/filters.h"
#include "report/model/review.h"

/* A percentage of the host's lines alone must not pass for that of the whole program. */
static bool has_device_counts(const struct profiles *profiles, const char *gate)
{
    const struct set *sentences = profiles->caveats.sentences;

    for (size_t i = 0; i < profiles->list.count; i++)
        if (profiles->list.items[i].triple)
            return true;
    if (!sentences[CAVEAT_EARLIER].members.count && !sentences[CAVEAT_UNSAVED].members.count)
        return true;
    log_warning(
        "%s is not met: this run has no device counts; --host judges the host's lines alone", gate);
    return false;
}

/*
 * `name` ends with the path of the binary that has the image, or that loaded it from memory. An
 * installed binary, such as Triton's launcher, may have loaded the user's own code.
 */
static bool is_own_image(const char *name, const struct sources *sources)
{
    const char *path = strchr(name, '/');

    if (!path)
        return true;
    return !sources_excludes(sources, path) &&
           (strstr(name, "loaded by ") || !filters_call_installed(path));
}

static bool has_own_images(const struct caveats *caveats, const struct sources *sources,
                           const char *gate)
{
    const struct set *skipped = &caveats->sentences[CAVEAT_SKIPPED];
    bool found = false;

    for (size_t i = 0; i < skipped->members.count && !found; i++) {
        const char *sentence = set_string(skipped, i), *reason = strstr(sentence, ": ");
        char *name = strndup(sentence, reason ? (size_t)(reason - sentence) : strlen(sentence));

        oom_unless(name);
        found = is_own_image(name, sources);
        if (found)
            log_warning("%s is not met: %s, whose lines are missing from the total%s", gate, name,
                        strchr(name, '/') ? "; --exclude with its path accepts that" : "");
        free(name);
    }
    return !found;
}

static bool has_all_statements(const struct model *model, const char *gate)
{
    for (size_t i = 0; i < model->files.count; i++) {
        if (review_lacks_statements(&model->files.items[i])) {
            log_warning("%s is not met: statements of %s are missing from the total; run with "
                        "gpuprof-exec --coverage, or --exclude that file",
                        gate, model->files.items[i].path);
            return false;
        }
    }
    return true;
}

static bool reaches(struct tally tally, double percent, const char *measure)
{
    /* The margin is for a percentage such as 70.1, which a double holds inexactly. */
    if (100.0 * (double)tally.covered + 1e-6 >= percent * (double)tally.total)
        return true;
    log_warning("%s coverage is %" PRIu64 ".%02" PRIu64 "%% (%" PRIu64 " of %" PRIu64
                "), under the required %g%%",
                measure, 100 * tally.covered / tally.total,
                10000 * tally.covered / tally.total % 100, tally.covered, tally.total, percent);
    return false;
}

bool gate_passes(const struct report_options *options, const struct model *model,
                 const struct profiles *profiles)
{
    const char *gate = options->fail_under > 0 ? "--fail-under" : "--fail-under-branches";
    bool passes;

    if (options->fail_under <= 0 && options->fail_under_branches <= 0)
        return true;
    if (!has_device_counts(profiles, gate))
        return false;
    passes = has_own_images(&profiles->caveats, model->sources, gate);
    passes &= has_all_statements(model, gate);
    passes &= reaches(model->totals[MEASURE_LINES], options->fail_under, "line");
    passes &= reaches(model->totals[MEASURE_BRANCHES], options->fail_under_branches, "branch");
    return passes;
}
