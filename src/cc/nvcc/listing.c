#include "cc/nvcc/listing.h"

#include "base/file.h"
#include "base/oom.h"
#include "cc/shared/words.h"

#define LINE_START "#$ "
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static void add_line(struct nvcc_listing *listing, const char *line)
{
    struct command job = {0};

    if (line[strspn(line, NAME_CHARACTERS)] == '=') {
        command_add(&listing->variables, line);
        return;
    }
    words_split(line, &job);
    /* With --threads, each job ends by sending its output to files. */
    for (size_t at = 0; at < job.words.count; at++) {
        if (!strcmp(job.words.items[at], ">")) {
            while (job.words.count > at)
                free(job.words.items[--job.words.count]);
            job.words.items[at] = NULL;
            listing->is_parallel = true;
        }
    }
    oom_unless(!job.failed && (!job.words.count || array_push(&listing->jobs, job)));
}

void nvcc_listing_parse(struct nvcc_listing *listing, const char *text)
{
    struct buffer line = {0};

    for (const char *end; *text; text = end + (*end == '\n')) {
        end = strchrnul(text, '\n');
        buffer_truncate(&line, 0);
        buffer_append(&line, text, end - text);
        if (span_starts_with(buffer_span(&line), LINE_START))
            add_line(listing, buffer_string(&line) + strlen(LINE_START));
    }
    oom_unless(!line.failed && !listing->variables.failed);
    buffer_free(&line);
}

void nvcc_listing_free(struct nvcc_listing *listing)
{
    for (size_t i = 0; i < listing->jobs.count; i++)
        command_free(&listing->jobs.items[i]);
    free(listing->jobs.items);
    command_free(&listing->variables);
}

static const char *joined_value(const char *word, const char *name)
{
    size_t size = strlen(name);

    return !strncmp(word, name, size) && word[size] == '=' ? word + size + 1 : NULL;
}

const char *nvcc_listing_variable(const struct nvcc_listing *listing, const char *name)
{
    const char *value = NULL;

    for (size_t i = listing->variables.words.count; !value && i-- > 0;)
        value = joined_value(listing->variables.words.items[i], name);
    return value;
}

const struct command *nvcc_listing_find(const struct nvcc_listing *listing, const char *tool)
{
    for (size_t i = 0; i < listing->jobs.count; i++)
        if (nvcc_job_runs(&listing->jobs.items[i], tool))
            return &listing->jobs.items[i];
    return NULL;
}

bool nvcc_job_runs(const struct command *job, const char *tool)
{
    return !strcmp(file_base_name(job->words.items[0]), tool);
}

const char *nvcc_job_value(const struct command *job, const char *option)
{
    const char *value = NULL;

    for (size_t i = job->words.count; !value && i-- > 1;)
        value = strcmp(job->words.items[i], option) ? joined_value(job->words.items[i], option)
                                                    : job->words.items[i + 1];
    return value;
}

const char *nvcc_job_input(const struct command *job)
{
    for (size_t i = job->words.count; i-- > 2;)
        if (!strcmp(job->words.items[i], "-o") && job->words.items[i + 1])
            return job->words.items[i - 1];
    return NULL;
}
