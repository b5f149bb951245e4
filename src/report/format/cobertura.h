/* Cobertura's XML, version 04. Each folder is a package, and each file a class. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"
#include "report/model/model.h"

/* Paths within `root` are relative to it. If that is NULL, the project's folder is taken. */
void format_cobertura(FILE *out, const struct model *model, const struct caveats *caveats,
                      const char *root);
