/* The annotated source, as llvm-cov draws it. */
#pragma once

#include "report/caveats.h"
#include "report/input/llvm_cov.h"

/* Writes the pages into `folder`. False after a message. */
bool format_llvm_html(const struct llvm_cov *cov, const char *folder,
                      const struct caveats *caveats);
