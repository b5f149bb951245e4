/*
 * Counting the marks that were put into a source before it was compiled. A mark is a statement
 * that an optimiser may copy or drop with the code around it, but never runs more or less often.
 * So the counts of its copies add up to that of its place in the source. Text in, text out.
 */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "ptx/instrument.h"
#include "ptx/lines/mark_map.h"

/* The opcode, whose operand is the mark's number. ptxas refuses any that were left in. */
#define PTX_MARK "gpuprof.mark"

struct marks_request {
    struct ptx_options options;
    const struct mark_map *map;
    const char *profile_name; /* To compile in, or "". */
    bool drops_lines; /* Its .loc directives were only for charging instructions to lines. */
};

/*
 * Appends to `out` the module with counters in place of its marks, and with their unit. The marks
 * in functions of COUNT_NOTHING are appended to `unwanted` as 32-bit numbers: the caller must
 * compile again without them.
 */
int ptx_count_marks(struct span text, const struct marks_request *request, struct buffer *out,
                    struct buffer *unwanted, struct fault *fault);

/* As ptx_instrument(), for a module that is loaded with its marks. Warps are not counted. */
int ptx_instrument_marks(struct span text, const struct mark_map *map,
                         const struct instrument_request *request, struct instrumented *result,
                         struct fault *fault);
