/* The annotated source, as llvm-cov draws it. */
#pragma once

#include "report/llvm_cov.h"

/* `title` may be NULL. False after a message. */
bool format_html(const struct llvm_cov *cov, const char *folder, const char *title);
