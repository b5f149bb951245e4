/* coverage_summarise() of coverage.h: reading the figures back from llvm-cov. */
#include "cli/cli.h"
#include "cli/coverage.h"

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

static void read_lcov(struct coverage *coverage)
{
    char *copy = strdup(buffer_string(&coverage->lcov)), *rest = copy;
    struct file_summary *file = NULL;

    cli_need(copy);
    for (char *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, ":");

        if (value && !strcmp(key, "SF")) {
            long position = set_add(&coverage->paths, span_of_string(value));

            cli_need(
                position >= 0 &&
                array_push(&coverage->files,
                           (struct file_summary){.path = set_string(&coverage->paths, position)}));
            file = &coverage->files.items[coverage->files.count - 1];
        } else if (value && file && !strcmp(key, "DA")) {
            struct line_count line = {.path = file->path, .line = strtoul(value, &value, 10)};

            line.count = strtoull(value + (*value == ','), NULL, 10);
            cli_need(array_push(&coverage->lines, line));
        } else if (value && file) {
            read_figure(file, key, strtoull(value, NULL, 10));
        }
    }
    free(copy);
}

/* lcov has no MC/DC. The JSON has the same files in the same order, and escapes quotes in names. */
static bool read_mcdc(struct coverage *coverage)
{
    static const char total[] = "\"mcdc\":{\"count\":", covered[] = ",\"covered\":";
    struct buffer json = {0};
    bool done = coverage_export_json(coverage, true, &json);
    char *at = (char *)json.data;

    for (size_t i = 0; done && at && i < coverage->files.count && (at = strstr(at, total)); i++) {
        struct tally *tally = &coverage->files.items[i].tallies[MEASURE_MCDC];

        tally->total = strtoull(at + strlen(total), &at, 10);
        if (!strncmp(at, covered, strlen(covered)))
            tally->covered = strtoull(at + strlen(covered), &at, 10);
    }
    buffer_free(&json);
    return done;
}

bool coverage_summarise(struct coverage *coverage)
{
    if (coverage->files.count)
        return true;
    if (!coverage_export_lcov(coverage))
        return false;
    read_lcov(coverage);
    if (coverage->has_mcdc && !read_mcdc(coverage))
        return false;
    for (size_t i = 0; i < coverage->files.count; i++) {
        for (int measure = 0; measure < MEASURE_COUNT; measure++) {
            coverage->totals[measure].covered += coverage->files.items[i].tallies[measure].covered;
            coverage->totals[measure].total += coverage->files.items[i].tallies[measure].total;
        }
    }
    return true;
}
