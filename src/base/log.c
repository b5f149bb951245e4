#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static const char *prefix = "gpuprof";
static enum log_level threshold = LOG_LEVEL_WARNING;
static struct stat stream;
static bool started;

void log_start(const char *program, enum log_level level)
{
    prefix = program;
    threshold = fstat(STDERR_FILENO, &stream) == 0 ? level : LOG_LEVEL_QUIET;
    started = true;
}

static bool stream_is_ours(void)
{
    struct stat now;

    return !started || (fstat(STDERR_FILENO, &now) == 0 && file_same(&now, &stream));
}

__attribute__((format(printf, 2, 0))) static void log_line(enum log_level level, const char *format,
                                                           va_list arguments)
{
    int saved_errno = errno;
    char line[2048];
    size_t size;

    if (level <= threshold && stream_is_ours()) {
        size = snprintf(line, sizeof(line), "%s: ", prefix);
        vsnprintf(line + size, sizeof(line) - size, format, arguments);
        /* Names come from images and paths: keep them from driving the terminal. */
        for (; line[size]; size++)
            if ((unsigned char)line[size] < ' ')
                line[size] = '?';
        line[size++] = '\n';
        file_write_all(STDERR_FILENO, span_of(line, size));
    }
    errno = saved_errno;
}

void log_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_line(LOG_LEVEL_WARNING, format, arguments);
    va_end(arguments);
}

void log_detail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_line(LOG_LEVEL_DETAIL, format, arguments);
    va_end(arguments);
}
