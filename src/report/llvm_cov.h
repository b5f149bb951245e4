/* Having llvm-cov work out the coverage of a report's functions. All are false after a message. */
#pragma once

#include "report/functions.h"
#include "report/llvm_tools.h"

struct llvm_cov {
    struct llvm_tool tool;
    struct scratch object, profile;
    struct buffer hidden; /* A regular expression. */
    bool has_mcdc;
    struct buffer lcov;
};

/* `cov` starts zeroed, and is closed whatever the result. */
bool llvm_cov_open(struct llvm_cov *cov, const struct functions *functions);
void llvm_cov_close(struct llvm_cov *cov);

/* Starts llvm-cov's command line for "show" or "export". */
void llvm_cov_command(const struct llvm_cov *cov, const char *action, struct command *command);

/* Fills in `lcov`, once. */
bool llvm_cov_export_lcov(struct llvm_cov *cov);
bool llvm_cov_export_json(const struct llvm_cov *cov, bool summary_only, struct buffer *json);
