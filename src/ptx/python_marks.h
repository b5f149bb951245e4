/*
 * The marks that gpuprof's Python package has compilers put into kernels. Each is a comment,
 * "// gpuprof.python MAP NUMBER", so that the code runs as it is where nothing counts it. MAP names
 * a file that says what the marks of one source stand for: docs/formats.md has its format.
 */
#pragma once

#include "ptx/instrument.h"

bool python_marks_are_in(struct span text);

/* As ptx_instrument(). `text` is followed by a NUL, and the maps are in `folder`. */
int python_marks_instrument(struct span text, const char *folder,
                            const struct instrument_request *request, struct instrumented *result,
                            struct fault *fault);
