/* LLVM's tools: finding them, and handing them files. */
#pragma once

#include "base/process.h"
#include "profile/profile.h"

/* The first release that reads raw version 10, and the first that reads version 11 instead. */
#define LLVM_OLDEST 19
#define LLVM_FIRST_RAW_11 23
/* How far to look for names such as llvm-cov-22. */
#define LLVM_NEWEST_NAME 30

struct llvm_tool {
    struct buffer path;
    int release;
};

/*
 * Finds "llvm-profdata" or "llvm-cov", by LLVM_PROFDATA or LLVM_COV, else on PATH or in ROCm: the
 * release `wanted`, else the next newer, else the newest. The fault tells how to get one.
 */
int llvm_find(const char *name, int wanted, struct llvm_tool *tool, struct fault *fault);

/* The release that a program of LLVM's says it is, or 0. */
int llvm_ask_release(const char *path);

/* The only raw version that this llvm-profdata reads. */
uint32_t llvm_raw_format(const struct llvm_tool *profdata);

/* A file in memory that other programs can open by `path`. Nothing is left if we are killed. */
struct scratch {
    int fd;
    char path[32];
};

/* These are false after a message. A zeroed scratch file may be closed. */
bool scratch_create(struct scratch *scratch, struct span contents);
void scratch_close(struct scratch *scratch);

/* Runs a tool, appending its output to `out`. */
bool llvm_run(const struct command *command, struct buffer *out);

/* Makes an indexed profile of raw ones, which are concatenated and in llvm_raw_format(). */
bool llvm_index(const struct llvm_tool *profdata, struct span raw, struct scratch *indexed);
