#pragma once

#include "base/span.h"

/* The low 8 bytes of the MD5 digest, which is how LLVM refers to names. */
uint64_t hash_md5(struct span bytes);

/* Fast, and the same on every machine. Chain calls through `seed`. */
uint64_t hash_bytes(uint64_t seed, struct span bytes);

static inline uint64_t hash_mix(uint64_t seed, uint64_t value)
{
    uint64_t mixed = (seed ^ value) * UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ (mixed >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return mixed ^ (mixed >> 29);
}
