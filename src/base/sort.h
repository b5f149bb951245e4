/* Sorting an ARRAY. */
#pragma once

#include <stdlib.h>

#define array_sort(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof(*(array)->items), compare)      \
                    : (void)0)

/* In a comparison function: returns the order of two numbers, unless they are equal. */
#define ORDER_BY(a, b)                                                                             \
    do {                                                                                           \
        if ((a) != (b))                                                                            \
            return (a) < (b) ? -1 : 1;                                                             \
    } while (0)
