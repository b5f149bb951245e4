/* The packed profile of one NVPTX translation unit (devlib/layout.h). */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* Writes the unit that describes `profile` into the empty `out`. */
int unit_encode(const struct profile *profile, const char *file_name, struct buffer *out);

/* How many bytes the counters and the bitmap take, before any shards. */
size_t unit_plain_size(const struct profile *profile);

/* Fills the empty `profile`, with every count zero. `file_name` points into `unit`. */
int unit_decode(struct span unit, struct profile *profile, struct span *file_name,
                struct fault *fault);

/* Sets the counts of a decoded unit. `plan` is empty if the unit is not tuned. */
int unit_evaluate(struct profile *profile, struct span plan, struct span counts,
                  struct fault *fault);
