/* The functions of a cubin, and their machine instructions (SASS). */
#pragma once

#include "base/set.h"
#include "image/elf.h"

/* From Volta on, which is where counting begins. */
#define SASS_INSTRUCTION_SIZE 16

#define SASS_SYMBOL_IS_KERNEL 0x10 /* In st_other. */

struct sass_function {
    const char *symbol;
    struct span name; /* Of the original, if this is a copy of a function. */
    bool is_kernel;
    uint32_t section;
    uint64_t start, end; /* In the section. A kernel's range holds its copies of functions. */
};

/* It points into the cubin. A zeroed one can be closed. */
struct sass_code {
    struct elf_file file;
    unsigned architecture;                 /* 90 for sm_90. */
    ARRAY(struct sass_function) functions; /* In order of section and address. */
};

enum sass_kind {
    SASS_WORK,      /* Threads whose predicate is off do nothing. */
    SASS_TEST,      /* A conditional jump or exit: reaching it is what counts. */
    SASS_JUMP,      /* Often the compiler's own, under whichever line came before. */
    SASS_NO_SOURCE, /* Padding, or the joining of a warp. */
};

int sass_code_open(struct sass_code *code, struct span cubin, struct fault *fault);
void sass_code_close(struct sass_code *code);

/* The innermost function at an address, or NULL. */
const struct sass_function *sass_code_function_at(const struct sass_code *code, uint32_t section,
                                                  uint64_t address);

bool sass_instruction_at(const struct sass_code *code, uint32_t section, uint64_t address,
                         struct span *instruction);

enum sass_kind sass_kind_of(struct span instruction);

/* Whether a thread may go from it to the next instruction. */
bool sass_can_go_on(struct span instruction);

/* Whether the instruction at `address` is a branch, and to where. */
bool sass_branch_target(const struct sass_code *code, struct span instruction, uint64_t address,
                        uint64_t *target);
