/* A module's DWARF, which PTX spells as lists of numbers and labels. */
#pragma once

#include "image/inlined_ranges.h"
#include "ptx/parse/module.h"

/* All code is in this section, and its addresses are the positions of its statements. */
#define DEBUG_INFO_SECTION 1

/* As inlined_ranges_read(), and -EINVAL if the module is another compiler's than nvcc's. */
int debug_info_read_ranges(struct inlined_ranges *ranges, const struct ptx_module *module);
