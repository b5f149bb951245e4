#include "cc/clang/listing.h"

#include <errno.h>
#include <stdlib.h>

#define VERSION_MARK "lang version "
#define FOLDER_MARK "InstalledDir: "

/* A word may hold a newline. Gives the end of the job. */
static const char *parse_job(const char *at, struct command *job)
{
    struct buffer word = {0};

    while (at[0] == ' ' && at[1] == '"') {
        buffer_truncate(&word, 0);
        for (at += 2; *at && *at != '"'; at++) {
            at += *at == '\\' && at[1];
            buffer_append(&word, at, 1);
        }
        at += *at == '"';
        job->failed |= word.failed;
        command_add(job, buffer_string(&word));
    }
    buffer_free(&word);
    return at;
}

static bool parse_banner(struct listing *listing, struct span line)
{
    static const char *const starts[] = {
        "Target: ",       "Thread model: ",       FOLDER_MARK,          "Configuration file: ",
        "Build config: ", "System configuration", "User configuration", " (in-process)",
    };
    char *end;

    if (!listing->clang_major &&
        (span_contains(line, "c" VERSION_MARK) || span_contains(line, "f" VERSION_MARK))) {
        listing->is_flang = span_contains(line, "f" VERSION_MARK);
        listing->clang_major =
            strtoul(strstr((const char *)line.data, VERSION_MARK) + strlen(VERSION_MARK), &end, 10);
        listing->clang_minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
        return true;
    }
    if (span_starts_with(line, FOLDER_MARK) && !listing->compiler_folder.size)
        buffer_append(&listing->compiler_folder, line.data + strlen(FOLDER_MARK),
                      strcspn((const char *)line.data + strlen(FOLDER_MARK), "\n"));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts_with(line, starts[i]))
            return true;
    return false;
}

/* It is assembly: a comment, and then comments, directives and labels. */
static bool parse_hip_stub(struct listing *listing, struct span line)
{
    bool is_part = listing->hip_stub.size
                       ? span_starts_with(line, "# ") || span_starts_with(line, "  .") ||
                             span_starts_with(line, "__hip_")
                       : span_starts_with(line, "#") && span_contains(line, "HIP Object Generator");

    if (is_part)
        buffer_append_span(&listing->hip_stub, line);
    return is_part;
}

int listing_parse(struct listing *listing, const char *text, bool verbose)
{
    while (*text) {
        struct command job = {0};
        const char *end = strchrnul(parse_job(text, &job), '\n');
        struct span line = span_of(text, end - text + (*end == '\n'));

        if (job.failed || (job.words.count && !array_push(&listing->jobs, job))) {
            command_free(&job);
            return -ENOMEM;
        }
        if (!parse_hip_stub(listing, line) &&
            ((!job.words.count && !parse_banner(listing, line)) || verbose))
            buffer_append_span(&listing->diagnostics, line);
        text += line.size;
    }
    return listing->hip_stub.failed ? -ENOMEM : buffer_status(&listing->diagnostics);
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->jobs.count; i++)
        command_free(&listing->jobs.items[i]);
    free(listing->jobs.items);
    buffer_free(&listing->compiler_folder);
    buffer_free(&listing->diagnostics);
    buffer_free(&listing->hip_stub);
}
