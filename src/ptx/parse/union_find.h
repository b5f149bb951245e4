/* Disjoint sets of numbers (union-find), over an array in which each starts as its own parent. */
#pragma once

#include <stdint.h>

static inline uint32_t union_find_root(uint32_t *parents, uint32_t member)
{
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}
