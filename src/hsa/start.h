/* Getting ROCr to load us as a tool when nothing but LD_PRELOAD is set: a hook on hsa_init. */
#pragma once

#include <stdbool.h>

/* Whether hsa_start_dlsym() must answer for this name. Calls no libc function. */
bool hsa_start_name(const char *name);
void *hsa_start_dlsym(void *handle, const char *name);
