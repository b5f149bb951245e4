/*
 * Watching NVRTC, for --instrument: CuPy and others load only its cubins, and keep no source file.
 * Only lookups by dlsym are answered, since a process may link several versions of it.
 */
#pragma once

#include <stdbool.h>

/* As cuda_hooks_name() and cuda_hooks_dlsym(). */
bool nvrtc_hooks_name(const char *name);
void *nvrtc_hooks_dlsym(void *handle, const char *name);
