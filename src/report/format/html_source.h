/* The HTML page of one source file. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"
#include "report/model/model.h"

/* The report's highest figures for a line, against which all pages show heat. */
struct heat_scale {
    uint64_t host, device, instructions;
};

struct heat_scale heat_scale_of(const struct model *model);

void html_source_print(FILE *out, const struct model_file *file, struct heat_scale scale,
                       const struct caveats *caveats);
