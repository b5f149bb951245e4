/*
 * Handing the functions of a report to llvm-cov, under names that are unique, for MC/DC and for its
 * own formats.
 */
#pragma once

#include "report/input/functions.h"
#include "report/llvm_tools.h"

struct llvm_cov {
    struct llvm_tool tool;
    struct scratch object, profile;
    struct buffer hidden; /* A regular expression. */
    bool has_mcdc;
};

/* `cov` starts zeroed, and is closed whatever the result. On failure the fault may be empty. */
bool llvm_cov_open(struct llvm_cov *cov, const struct functions *functions, bool only_mcdc,
                   struct fault *fault);
void llvm_cov_close(struct llvm_cov *cov);

/* Starts llvm-cov's command line for "show" or "export". */
void llvm_cov_command(const struct llvm_cov *cov, const char *action, struct command *command);

/* Appends its JSON. False after a message. */
bool llvm_cov_export(const struct llvm_cov *cov, bool files_only, struct buffer *json);

bool function_has_decisions(const struct function *function);
