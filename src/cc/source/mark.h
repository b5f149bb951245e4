/*
 * Putting marks (ptx/marks.h) into the device functions of preprocessed CUDA C++. It reads
 * statements and conditions, but looks up no names: the compiler has the last word on the result.
 */
#pragma once

#include "cc/source/source.h"

/* Appends the marked text to `out`. Every token stays on its line. */
int source_mark(struct source *source, struct buffer *out, struct fault *fault);
