#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size)
{
    void *memory, *larger;
    size_t wanted;

    if (__builtin_add_overflow(count, more, &wanted) || wanted > PTRDIFF_MAX / 2 / item_size)
        return false;
    if (wanted < 2 * *capacity)
        wanted = 2 * *capacity;
    if (wanted < 8)
        wanted = 8;

    memcpy(&memory, items, sizeof(memory));
    larger = realloc(memory, wanted * item_size);
    if (!larger)
        return false;
    memcpy(items, &larger, sizeof(larger));
    *capacity = wanted;
    return true;
}

bool array_zero(void *items, size_t *capacity, size_t *count, size_t wanted, size_t item_size)
{
    void *memory;

    *count = 0;
    if (wanted >= *capacity && !array_grow(items, capacity, wanted, 1, item_size))
        return false;
    memcpy(&memory, items, sizeof(memory));
    memset(memory, 0, wanted * item_size);
    *count = wanted;
    return true;
}
