/* How the records of counters that were added at load time (--instrument) are told from clang's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Their function hashes all have this upper half, so that no compiler is ever given them. */
#define LOAD_TIME_HASH_MARK UINT64_C(0x0677707400000000)

/* This and a function's name is the name of a second record, which counts warps in place of
 * threads. */
#define LOAD_TIME_WARPS_PREFIX "gpuprof.warps:"
#define LOAD_TIME_WARP_SIZE 32

static inline uint64_t load_time_hash(uint64_t hash)
{
    return LOAD_TIME_HASH_MARK | (uint32_t)(hash ^ hash >> 32);
}

static inline bool load_time_is_hash(uint64_t hash)
{
    return hash >> 32 == LOAD_TIME_HASH_MARK >> 32;
}
