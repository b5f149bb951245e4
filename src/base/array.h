/* Growable typed arrays. A zeroed one is empty; free(array.items) releases it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(...)                                                                                 \
    struct {                                                                                       \
        __VA_ARGS__ *items;                                                                        \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` further items. These three are false if memory ran out. */
#define array_reserve(array, more)                                                                 \
    ((array)->capacity - (array)->count >= (more) ||                                               \
     array_grow(&(array)->items, &(array)->capacity, (array)->count, (more),                       \
                sizeof(__typeof__(*(array)->items))))

#define array_push(array, ...)                                                                     \
    (array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Sets the count to `wanted` and zeroes every item. */
#define array_reset(array, wanted)                                                                 \
    array_zero(&(array)->items, &(array)->capacity, &(array)->count, (wanted),                     \
               sizeof(__typeof__(*(array)->items)))

bool array_grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size);
bool array_zero(void *items, size_t *capacity, size_t *count, size_t wanted, size_t item_size);
