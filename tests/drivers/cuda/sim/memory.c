/* The memory that kernels may touch. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "tests/drivers/cuda/sim/sim.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct span) ranges; /* By address. */

void sim_give_up(void)
{
    fputs("stand-in: out of memory or threads\n", stderr);
    abort();
}

static size_t count_up_to(uint64_t address)
{
    size_t low = 0, high = ranges.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if ((uintptr_t)ranges.items[middle].data <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void sim_map(void *start, size_t size)
{
    size_t at;

    pthread_mutex_lock(&lock);
    sim_must(array_reserve(&ranges, 1));
    at = count_up_to((uintptr_t)start);
    memmove(&ranges.items[at + 1], &ranges.items[at], (ranges.count++ - at) * sizeof(struct span));
    ranges.items[at] = span_of(start, size);
    pthread_mutex_unlock(&lock);
}

void sim_unmap(void *start)
{
    size_t at;

    pthread_mutex_lock(&lock);
    at = count_up_to((uintptr_t)start);
    if (at && ranges.items[at - 1].data == start)
        memmove(&ranges.items[at - 1], &ranges.items[at],
                (ranges.count-- - at) * sizeof(struct span));
    pthread_mutex_unlock(&lock);
}

struct span sim_find(uint64_t address, uint64_t size)
{
    struct span found = {0}, part;
    size_t at;

    pthread_mutex_lock(&lock);
    at = count_up_to(address);
    if (at)
        found = ranges.items[at - 1];
    pthread_mutex_unlock(&lock);
    return span_slice(found, address - (uintptr_t)found.data, size, &part) ? found
                                                                           : (struct span){0};
}

void *sim_allocate(size_t size)
{
    void *start = aligned_alloc(256, align_up(size + 1, 256));

    sim_must(start);
    memset(start, 0, size);
    sim_map(start, size);
    return start;
}

void sim_free(void *start)
{
    sim_unmap(start);
    free(start);
}

void sim_copy(void *to, const void *from, size_t size)
{
    size_t done = 0;

    if (((uintptr_t)to | (uintptr_t)from) % 8 == 0) {
        for (; done + 8 <= size; done += 8)
            __atomic_store_n((uint64_t *)to + done / 8,
                             __atomic_load_n((const uint64_t *)from + done / 8, __ATOMIC_RELAXED),
                             __ATOMIC_RELAXED);
    }
    for (; done < size; done++)
        __atomic_store_n((uint8_t *)to + done,
                         __atomic_load_n((const uint8_t *)from + done, __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
}
