/* A module's DWARF, which PTX spells as lists of numbers and labels. */
#pragma once

#include "base/buffer.h"
#include "image/dwarf.h"
#include "ptx/parse/module.h"

/* All code is in this section, and its addresses are the positions of its statements. */
#define DEBUG_INFO_SECTION 1

struct debug_info {
    struct buffer info, abbreviations;
    struct debug_sections sections; /* Of those bytes. */
};

/* Fills in a zeroed one. -EINVAL if the module is another compiler's than nvcc's. */
int debug_info_assemble(struct debug_info *dwarf, const struct ptx_module *module);
void debug_info_free(struct debug_info *dwarf);
