#include "report/summary.h"

#include "base/oom.h"

static void read_figure(struct file_summary *file, const char *key, uint64_t value)
{
    static const char *const keys[][2] = {
        [MEASURE_LINES] = {"LH", "LF"},
        [MEASURE_FUNCTIONS] = {"FNH", "FNF"},
        [MEASURE_BRANCHES] = {"BRH", "BRF"},
    };

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (!strcmp(key, keys[i][0]))
            file->tallies[i].covered = value;
        if (!strcmp(key, keys[i][1]))
            file->tallies[i].total = value;
    }
}

static void read_lcov(struct summary *summary, struct llvm_cov *cov)
{
    char *copy = strdup(buffer_string(&cov->lcov)), *rest = copy;
    struct file_summary *file = NULL;

    oom_unless(copy);
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, ":");

        if (value && !strcmp(key, "SF")) {
            long position = set_add(&summary->paths, span_of_string(value));

            oom_unless(
                position >= 0 &&
                array_push(&summary->files,
                           (struct file_summary){.path = set_string(&summary->paths, position)}));
            file = &summary->files.items[summary->files.count - 1];
        } else if (value && file && !strcmp(key, "DA")) {
            struct line_count line = {.path = file->path, .line = strtoul(value, &value, 10)};

            line.count = strtoull(value + (*value == ','), NULL, 10);
            oom_unless(array_push(&summary->lines, line));
        } else if (value && file) {
            read_figure(file, key, strtoull(value, NULL, 10));
        }
    }
    free(copy);
}

/* lcov has no MC/DC. The JSON has the same files in the same order, and escapes quotes in names. */
static bool read_mcdc(struct summary *summary, struct llvm_cov *cov)
{
    static const char total[] = "\"mcdc\":{\"count\":", covered[] = ",\"covered\":";
    struct buffer json = {0};
    bool done = llvm_cov_export_json(cov, true, &json);
    char *at = (char *)json.data;

    for (size_t i = 0; done && at && i < summary->files.count && (at = strstr(at, total)); i++) {
        struct tally *tally = &summary->files.items[i].tallies[MEASURE_MCDC];

        tally->total = strtoull(at + strlen(total), &at, 10);
        if (!strncmp(at, covered, strlen(covered)))
            tally->covered = strtoull(at + strlen(covered), &at, 10);
    }
    buffer_free(&json);
    return done;
}

bool summary_read(struct summary *summary, struct llvm_cov *cov)
{
    if (summary->files.count)
        return true;
    if (!llvm_cov_export_lcov(cov))
        return false;
    summary->has_mcdc = cov->has_mcdc;
    read_lcov(summary, cov);
    if (cov->has_mcdc && !read_mcdc(summary, cov))
        return false;
    for (size_t i = 0; i < summary->files.count; i++) {
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            summary->totals[measure].covered += summary->files.items[i].tallies[measure].covered;
            summary->totals[measure].total += summary->files.items[i].tallies[measure].total;
        }
    }
    return true;
}

void summary_free(struct summary *summary)
{
    free(summary->files.items);
    free(summary->lines.items);
    set_free(&summary->paths);
}
