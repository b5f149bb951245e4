/* The entries of .debug_info in DWARF 2 to 4, with the few attributes that reports need. */
#pragma once

#include "base/span.h"

enum dwarf_tag {
    DWARF_CLASS = 0x02,
    DWARF_MEMBER = 0x0d,
    DWARF_STRUCTURE = 0x13,
    DWARF_UNION = 0x17,
    DWARF_INLINED_CALL = 0x1d,
    DWARF_FUNCTION = 0x2e,
};

struct code_place {
    uint32_t section; /* 0 if the code is not in the image. */
    uint64_t address;
};

struct debug_sections {
    struct span info, abbreviations;
    /* What a field of `info` stands for that holds an address, or another section's offset. */
    struct code_place (*locate)(struct span field, const void *context);
    const void *context;
};

/* What an entry lacks is zero. */
struct dwarf_entry {
    uint64_t tag;
    uint64_t offset;     /* In `info`. */
    struct span name;    /* If the entry itself holds it. */
    uint32_t file, line; /* Of its declaration. */
    /* Of an inlined call. `origin` is the offset of its function's entry. */
    struct code_place start, end;
    uint64_t origin;
    uint32_t call_line;
};

/* Stops at the first error of `visit`. -EINVAL if the sections cannot be read. */
int dwarf_each_entry(const struct debug_sections *sections,
                     int (*visit)(const struct dwarf_entry *entry, void *context), void *context);
