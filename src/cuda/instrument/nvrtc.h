/* Watching NVRTC, for --instrument: CuPy and others load only its cubins, and keep no source file.
 */
#pragma once

#include "cuda/instrument/compiler.h"

extern struct compiler_kind nvrtc_kind;
