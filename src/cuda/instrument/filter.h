/*
 * Which kernels and libraries --instrument is to touch. `vendors` are patterns, with commas between
 * them, for what is left alone unless it is asked for.
 */
#pragma once

#include "base/span.h"

/* Patterns match a kernel's symbol, or its C++ name with or without namespaces. */
bool filter_wants_kernel(struct span symbol, const char *vendors);

/* Patterns match the path or its last part. */
bool filter_wants_library(const char *path, const char *vendors);
