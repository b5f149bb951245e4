/* Counters that are packed into a unit (cc/clang/pack.h). */
#pragma once

#include "cc/clang/link/counter_layout.h"

extern const struct counter_layout omit_nvptx_layout;
