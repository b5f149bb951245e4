/* LLVM's own layout of counters, under the names that cc/clang/amd.c gives them. */
#pragma once

#include "cc/clang/link/counter_layout.h"

extern const struct counter_layout omit_amd_layout;
