/* The user's command line, and the profile flags in it. */
#pragma once

#include "base/process.h"

struct arguments {
    struct command all;    /* The compiler and its arguments, with response files expanded. */
    struct command driver; /* The same, without the profile flags that are for devices alone. */
    /* The profile flags that reach devices, each after its scope: "device", "sm_90", "nvptx64". */
    struct command device;
    bool profiles; /* Some flag asks to make or use a profile. */
    bool gcov;     /* --coverage, for which devices get LLVM's own coverage. */
    bool verbose;
};

int arguments_read(struct arguments *arguments, char *const *words);
void arguments_free(struct arguments *arguments);

/* Adds to `flags` the profile flags for one device. */
void arguments_for_device(const struct arguments *arguments, const char *triple,
                          const char *processor, struct command *flags);
