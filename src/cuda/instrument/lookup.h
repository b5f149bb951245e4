/* Answering dlsym() for the functions of NVRTC and nvJitLink. */
#pragma once

#include <stdbool.h>

/* Whether lookup_compiler() is to answer. For any other name it calls no libc function. */
bool lookup_is_of_compiler(void *handle, const char *name, const void *caller);

/* In dlsym()'s place, with its return address. */
void *lookup_compiler(void *handle, const char *name);
