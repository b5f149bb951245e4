/* The IR of all modules for one processor, and who calls whom in it. */
#pragma once

#include "cc/clang/link/inputs.h"
#include "ptx/call_graph.h"

/* Zero it, then set the processor. */
struct program {
    const char *processor;
    ARRAY(struct module *) modules; /* Those that have not been given up for their twins. */
    struct call_graph graph;        /* By stems. */
};

/* libLLVM must be open. */
int program_read(struct program *program, struct inputs *inputs, struct fault *fault);
void program_free(struct program *program);

/* A name without the suffixes by which optimisers and linkers tell a function's copies apart. */
struct span program_stem(struct span name);

/* `marks` has a flag for each function of the graph. False for a function without a body. */
bool program_is_marked(const struct program *program, const bool *marks, LLVMValueRef function);
