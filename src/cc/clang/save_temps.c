#include "cc/clang/save_temps.h"

#include "cc/clang/job.h"

static const struct command *find_preprocessor(const struct listing *listing, size_t before)
{
    const char *input = job_input(&listing->jobs.items[before]);

    while (input && before--) {
        const struct command *job = &listing->jobs.items[before];

        if (job_is_compiler(job) && command_has(job, "-E") && job_input(job) && job_output(job) &&
            !strcmp(job_output(job), input))
            return job;
    }
    return NULL;
}

/* Only the preprocessor's job has the options that find headers and define macros. */
static void read_source(struct command *job, const struct command *preprocessor)
{
    struct command both = {0};

    command_append(&both, preprocessor);
    job_drop_side_outputs(&both);
    job_remove(&both, "-mlink-", 1);
    job_remove(&both, "-mllvm", 1);
    job_remove(&both, "-fpass-plugin=", 0);
    job_replace(&both, "-E", job_action(job));
    job_remove_last(&both, "-o", 1);
    job_remove_last(&both, "-x", 2);
    job_remove_last(job, "-x", 2);
    for (size_t i = 2; i < job->words.count; i++)
        if (strcmp(job->words.items[i], job_action(job)) != 0)
            command_add(&both, job->words.items[i]);
    command_add_all(&both, "-x", job_value(preprocessor, "-x"), job_input(preprocessor), NULL);
    command_free(job);
    *job = both;
}

void save_temps_read_sources(struct listing *listing)
{
    for (size_t i = 0; i < listing->jobs.count; i++) {
        struct command *job = &listing->jobs.items[i];
        const struct command *preprocessor =
            job_is_compiler(job) && job_action(job) ? find_preprocessor(listing, i) : NULL;

        if (preprocessor)
            read_source(job, preprocessor);
    }
}
