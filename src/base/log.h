/* One-line messages on standard error, safe to write from inside someone else's program. */
#pragma once

#include <stddef.h>

enum log_level {
    LOG_LEVEL_QUIET,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_DETAIL,
};

/*
 * `program` starts each line. Notes which file standard error is now: if descriptor 2 is later
 * closed and reused, messages are dropped rather than written into that other file.
 */
void log_start(const char *program, enum log_level level);

void log_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For counted nouns: "%zu file%s". */
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
