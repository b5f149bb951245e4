/* Reading the device memory of a process that has died. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "profile/rescue.h"

/* Fills the empty `bytes`. Only the first call starts the driver, so it takes no memory before. */
int rescue_cuda_read(int memory, const struct rescue_place *place, struct buffer *bytes,
                     struct fault *fault);
