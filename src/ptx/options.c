#include "ptx/options.h"

#include <errno.h>
#include <stdlib.h>

int register_counts_set(struct register_counts *counts, struct span kernel, unsigned registers)
{
    long position = array_reserve(&counts->counts, 1) ? set_add(&counts->kernels, kernel) : -ENOMEM;

    if (position < 0)
        return -ENOMEM;
    counts->counts.count = counts->kernels.members.count;
    counts->counts.items[position] = registers;
    return 0;
}

unsigned register_counts_get(const struct register_counts *counts, struct span kernel)
{
    long position = counts ? set_find(&counts->kernels, kernel) : -ENOENT;

    return position < 0 ? 0 : counts->counts.items[position];
}

void register_counts_free(struct register_counts *counts)
{
    set_free(&counts->kernels);
    free(counts->counts.items);
    *counts = (struct register_counts){0};
}

/* Each quarter of a multiprocessor has 512 registers a lane, given to its warps 8 at a time. */
unsigned registers_ceiling(unsigned registers, bool same_occupancy)
{
    /* With these, the largest block fits, or the most warps. */
    unsigned ceiling = same_occupancy ? 32 : 64;

    if (registers > ceiling)
        ceiling = registers > 255 ? 255 : 512 / (512 / align_up(registers, 8)) / 8 * 8;
    return ceiling < 255 ? ceiling : 255;
}
