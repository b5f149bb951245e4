/* The settings, from the environment as it was when the process started. */
#pragma once

#include "profile/run.h"

struct config {
    const char *pattern; /* GPUPROF_FILE, else LLVM_PROFILE_FILE, else NULL. */
    const char *folder;
    const char *start_folder;
    const char *status_file;
    const char *cache_folder;     /* For code that was compiled for counting. May be NULL. */
    char host[256], program[256]; /* Their names. */
    uint32_t raw_version;         /* 0 keeps each image's own. */
    uint64_t wait_ns;
    uint64_t interval_ns; /* 0 for no snapshots. */
    struct run run;
    bool instrument, divergence, coverage, sass, rescue;
};

/*
 * Notes the environment, the working folder and standard error before the program can change them.
 * Cheap and silent, since it runs in every process.
 */
void config_capture(void);

/* The first call warns of values that make no sense. */
const struct config *config_get(void);

/* NULL if unset or empty. */
const char *config_variable(const char *name);
const char *config_variable_span(struct span name);
bool config_flag(const char *name);
/* A number of seconds, in nanoseconds. Warns and gives `fallback` if it is anything else. */
uint64_t config_duration(const char *name, uint64_t fallback);
