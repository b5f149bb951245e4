/* The counters of one image as loaded on one device, from load to unload. */
#pragma once

#include "core/device.h"
#include "core/rescue_client.h"

struct instance;

/* `survey` must outlive it, and `triple` the process. NULL, after a message, without memory. */
struct instance *instance_new(const char *triple, const char *name, const struct survey *survey);

/*
 * Reads the counters and adds what is new since the last read to the totals, so reading again never
 * counts twice. Threads may read one instance at once. Failures are reported with status_skip().
 */
int instance_read(struct instance *instance, const struct device *device);

/* The counts read so far stay in the totals. No read may be under way. */
void instance_free(struct instance *instance);

/*
 * Hands the counts to the supervisor of --rescue. `instance` reads that unit alone and has been
 * read once, while all zero. If this succeeds it must never be freed.
 */
int instance_share(struct instance *instance, const struct shared_counts *shared,
                   struct fault *fault);
