/* One reading of a loaded image's counters. */
#pragma once

#include "core/device.h"

/* An image has a part for each of gpuprof's units, and one for counters in LLVM's layouts. */
struct snapshot_part {
    struct profile profile;
    struct buffer file_name;      /* Compiled in; may be empty. */
    ARRAY(struct extent) bitmaps; /* Where the MC/DC bits lie on the device. */
};

/* A zeroed snapshot is empty. */
struct snapshot {
    ARRAY(struct snapshot_part) parts;
};

/*
 * Reading the same image again gives the same parts and records in the same order. -ENOENT if the
 * device has none of what the survey promised.
 */
int snapshot_read(struct snapshot *snapshot, const struct survey *survey,
                  const struct device *device, struct fault *fault);
void snapshot_free(struct snapshot *snapshot);

/* For the readers of each layout. These replace the contents of `bytes`. */
int snapshot_copy(const struct device *device, struct extent from, struct buffer *bytes,
                  struct fault *fault);
int snapshot_copy_symbol(const struct device *device, const char *prefix, const char *suffix,
                         struct extent *found, struct buffer *bytes, struct fault *fault);

int snapshot_read_llvm(struct snapshot_part *part, const struct survey *survey,
                       const struct device *device, struct fault *fault);
