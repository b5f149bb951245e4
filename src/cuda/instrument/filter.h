/* The filters that the environment gives --instrument. */
#pragma once

#include "profile/filters.h"

struct filters filter_settings(void);

bool filter_wants_kernel(struct span symbol);
bool filter_wants_library(const char *path);
