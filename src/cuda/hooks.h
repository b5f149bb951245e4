/* What the dlsym override needs of the CUDA back end. */
#pragma once

#include <stdbool.h>

/*
 * Whether we answer for a driver function of this name. `in_callers_scope` is for RTLD_DEFAULT,
 * where we can answer only for what we export. Calls no libc function.
 */
bool cuda_hooks_name(const char *name, bool in_callers_scope);

/* dlsym() for such a name: our wrapper if the real lookup finds the function, else its NULL. */
void *cuda_hooks_dlsym(void *handle, const char *name);
