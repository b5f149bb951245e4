/* Text that is in no file is saved beside the profile, for reports to show. */
#pragma once

#include "cuda/instrument/origin.h"

/*
 * If `path` is of a source that the input was compiled from as a string, or is empty and so stands
 * for the PTX itself, saves that text and sets `path` to the copy's.
 */
int saved_source_locate(const struct input *input, struct buffer *path);
