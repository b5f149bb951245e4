/* Adding the functions of profiles and mappings to the line model. */
#pragma once

#include "report/input/functions.h"

/* Once their variants are resolved. */
void mapped_add_functions(struct model *model, const struct functions *functions);

/* Adds the launches, threads and instructions that the profiles have of each kernel. */
void mapped_add_kernels(struct model *model, const struct profiles *profiles);
