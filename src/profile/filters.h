/*
 * Which kernels and libraries --instrument is to touch. Vendors' are left alone unless named. A
 * report applies the run's filters to the code that was never loaded.
 */
#pragma once

#include "base/span.h"

/* Globs with commas between them, or NULL. */
struct filters {
    const char *kernels, *skipped_kernels;
    const char *libraries, *skipped_libraries;
};

/* Globs match a kernel's symbol, or its C++ name with or without namespaces. */
bool filters_want_kernel(const struct filters *filters, struct span symbol);

/* Globs match the path or its last part. */
bool filters_want_library(const struct filters *filters, const char *path);

/* Whether the file lies where a system, a toolkit or pip installs libraries. */
bool filters_call_installed(const char *path);

/* The same for a header or a Python file, judged by its path alone. */
bool filters_call_system_source(const char *path);
