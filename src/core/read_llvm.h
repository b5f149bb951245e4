/* Reading counters that lie in one of LLVM's own layouts. */
#pragma once

#include "core/device.h"

int read_llvm_counters(struct reading_part *part, const struct survey *survey,
                       const struct device *device, struct fault *fault);
