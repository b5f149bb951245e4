/* MC/DC, which llvm-cov works out. */
#pragma once

#include "report/input/functions.h"

/* Adds the functions' decisions to the model. Without llvm-cov, a warning says that they lack. */
void mcdc_add(struct model *model, const struct functions *functions);
