/* One run of gpuprof-cc: the jobs that clang's driver would run, which we run in its place. */
#pragma once

#include "cc/clang/arguments.h"
#include "cc/clang/listing.h"
#include "cc/shared/launch.h"

#define OLDEST_CLANG 19
#define NEWEST_CLANG 23

struct build {
    struct arguments arguments;
    struct listing listing; /* A job that has been emptied is passed over. */
    struct buffer folder;   /* For temporary files, ours and the driver's. */
    struct command temporaries;
    /* Under -save-temps, the latest device job that stopped at bitcode, without profile flags. */
    struct command plain_front_end;
};

/*
 * Unless said otherwise these return an exit status, and have printed the reason for any but 0.
 * build_plan() fills in the rest of a build that has its arguments.
 */
int build_plan(struct build *build);
void build_free(struct build *build);

/* Adds to `flags` what cc1 would be given for this device job's profile flags, were it a host. */
int build_profile_flags(struct build *build, const struct command *job, struct command *flags);

/* The compiler, or if that is flang, the clang beside it. */
const char *build_clang(struct build *build);

/* Runs a job, and if it fails says so as the driver would. `err` is as for command_run(). */
int build_run(struct build *build, const struct command *job, struct buffer *err);

/* The two halves of build_run(). The first prints nothing, and gives command_run()'s result. */
int build_try(struct build *build, const struct command *job, struct buffer *err);
int build_report_failure(struct build *build, const struct command *job, int status,
                         const struct buffer *err);

/* As the driver does for a job that has failed. */
void build_remove_output(const struct command *job);

/* Lists the jobs of the same build with -c in place of -S. */
int build_plan_objects(struct build *build, struct listing *listing);

/* Under -save-temps: keeps the job that makes the next one's bitcode, before it gets any flags. */
void build_note_plain_front_end(struct build *build, const struct command *job);

/* Runs a device's compiler job that has no profile flags, and appends what it writes to `text`. */
int build_plain_output(struct build *build, const struct command *job, struct buffer *text);

/* A new name in the build's folder. Ends the program if memory ran out. */
const char *build_temporary(struct build *build, const char *suffix);
