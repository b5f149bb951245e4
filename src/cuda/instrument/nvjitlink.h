/* Watching nvJitLink, for --instrument, and having it link again what it linked for the program. */
#pragma once

#include "base/fault.h"
#include "cuda/instrument/compiler.h"
#include "cuda/instrument/origin.h"

extern struct compiler_kind nvjitlink_kind;

/* Links the inputs into the empty `cubin`. -ENOEXEC if it refuses. */
int nvjitlink_link(const struct origin *origin, struct buffer *cubin, struct fault *fault);

/* Optimises the inputs, which all have LTO-IR, into the empty `ptx`. */
int nvjitlink_optimise(const struct origin *origin, struct buffer *ptx, struct fault *fault);

bool nvjitlink_uses_lto(const struct origin *origin);
