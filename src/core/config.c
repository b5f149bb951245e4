#include "core/config.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/setting.h"

static struct config config;
static struct buffer environment; /* "NAME=value", each with its NUL. */

const char *config_variable_span(struct span name)
{
    const char *end = buffer_string(&environment) + environment.size;

    for (const char *at = buffer_string(&environment); at < end; at += strlen(at) + 1)
        if (!strncmp(at, (const char *)name.data, name.size) && at[name.size] == '=')
            return at[name.size + 1] ? at + name.size + 1 : NULL;
    return NULL;
}

const char *config_variable(const char *name)
{
    return config_variable_span(span_of_string(name));
}

bool config_flag(const char *name)
{
    return setting_is_on(config_variable(name));
}

/* Not strtod(), which follows the program's locale. */
uint64_t config_duration(const char *name, uint64_t fallback)
{
    const char *value = config_variable(name), *at = value;
    uint64_t ns = 0;

    if (!value)
        return fallback;
    for (; *at >= '0' && *at <= '9' && at - value < 9; at++)
        ns = ns * 10 + (*at - '0') * NS_PER_SECOND;
    if (*at == '.')
        for (uint64_t unit = NS_PER_SECOND / 10; *++at >= '0' && *at <= '9'; unit /= 10)
            ns += (*at - '0') * unit;
    if (!*at)
        return ns;
    log_warning("ignoring %s=%s: it must be a number of seconds, such as 2.5", name, value);
    return fallback;
}

static void capture(void)
{
    static char start_folder[PATH_MAX];
    const char *verbose;

    for (char **entry = environ; entry && *entry && !getauxval(AT_SECURE); entry++)
        buffer_append(&environment, *entry, strlen(*entry) + 1);
    config.run.started_ns = clock_wall_ns();
    config.start_folder = getcwd(start_folder, sizeof(start_folder)) ? start_folder : ".";

    verbose = config_variable("GPUPROF_VERBOSE");
    log_start("gpuprof", !verbose || !strcmp(verbose, "1") ? LOG_LEVEL_WARNING
                         : config_flag("GPUPROF_VERBOSE")  ? LOG_LEVEL_DETAIL
                                                           : LOG_LEVEL_QUIET);
}

void config_capture(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, capture);
}

static void parse(void)
{
    const char *raw_version = config_variable("GPUPROF_RAW_VERSION");

    config.pattern = config_variable("GPUPROF_FILE");
    if (!config.pattern)
        config.pattern = config_variable("LLVM_PROFILE_FILE");
    config.folder = config_variable("GPUPROF_DIR");
    config.status_file = config_variable("GPUPROF_STATUS");
    config.wait_ns = config_duration("GPUPROF_WAIT", 10 * NS_PER_SECOND);
    config.interval_ns = config_duration("GPUPROF_INTERVAL", 0);
    config.rescue = config_flag("GPUPROF_RESCUE");
    config.run = run_find(config.run.started_ns, config_variable);
    config.divergence = config_flag("GPUPROF_DIVERGENCE");
    config.coverage = config_flag("GPUPROF_COVERAGE");
    config.instrument = config.divergence || config.coverage || config_flag("GPUPROF_INSTRUMENT");
    config.sass = config_flag("GPUPROF_SASS");
    if (config.sass && config.instrument) {
        log_warning("ignoring GPUPROF_SASS: it cannot be used with --instrument");
        config.sass = false;
    }
    config.cache_folder = config_variable("GPUPROF_MODE_CACHE");
    if (gethostname(config.host, sizeof(config.host) - 1) < 0)
        snprintf(config.host, sizeof(config.host), "host");
    snprintf(config.program, sizeof(config.program), "%s", program_invocation_short_name);

    if (raw_version && (!strcmp(raw_version, "10") || !strcmp(raw_version, "11")))
        config.raw_version = strtoul(raw_version, NULL, 10);
    else if (raw_version)
        log_warning("ignoring GPUPROF_RAW_VERSION=%s: it must be 10 or 11", raw_version);
}

const struct config *config_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    config_capture();
    pthread_once(&once, parse);
    return &config;
}
