/* Which kernels and libraries --instrument is to touch. Vendors' are left alone unless named. */
#pragma once

#include "base/span.h"

/* Patterns match a kernel's symbol, or its C++ name with or without namespaces. */
bool filter_wants_kernel(struct span symbol);

/* Patterns match the path or its last part. */
bool filter_wants_library(const char *path);
