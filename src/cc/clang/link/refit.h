/*
 * Running a job that reads device code with twins (cc/shared/twin.h), so that what it makes needs
 * no more than the plain build: a link, or the compiler job that generates an AMD object. The job
 * runs on the twins, and then on the code as often as it takes.
 */
#pragma once

#include "cc/clang/build.h"
#include "cc/shared/twin.h"

/* Whether the user's command links files that have twins. */
bool refit_is_needed(const struct command *command);

bool refit_is_link(const struct command *job);

/* Runs the job, whether or not it reads any twins. Returns an exit status, as the next does. */
int refit_run(struct build *build, const struct command *job);

/*
 * Runs a compiler job that goes on from bitcode, and fits its code now or gives it a twin for the
 * link. `plain` is the job as the driver gave it, without profile flags.
 */
int refit_compile(struct build *build, const struct command *job, const struct command *plain,
                  enum twin_kind kind);

/* Runs `plain`, and makes its bitcode the twin of that in the file `path`. Gives an exit status. */
int refit_add_twin(struct build *build, const struct command *plain, enum twin_kind kind,
                   const char *path);
