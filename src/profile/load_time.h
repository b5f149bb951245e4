/* How the records of counters that were added at load time (--instrument) are told from clang's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Their function hashes all have this upper half, so that no compiler is ever given them. */
#define LOAD_TIME_HASH_MARK UINT64_C(0x0677707400000000)

/* Records whose names start with this have no mapping, and are no functions of the program. */
#define LOAD_TIME_PREFIX "gpuprof."

/*
 * Each of these, followed by the name of a source function's record, names another with the same
 * hash. The first three also have the same counters, of which those of branches stay 0 in two.
 */
/* Warps in place of threads. */
#define LOAD_TIME_WARPS_PREFIX LOAD_TIME_PREFIX "warps:"
#define LOAD_TIME_WARP_SIZE 32
/* For each line, the PTX instructions that threads executed. The count of entries stays 0. */
#define LOAD_TIME_INSTRUCTIONS_PREFIX LOAD_TIME_PREFIX "instructions:"
/*
 * Of Python kernels whose blocks have a fixed size, as Triton's programs do: the counts of threads,
 * times LOAD_TIME_PROGRAM_SCALE, over that size. Branches have counts here.
 */
#define LOAD_TIME_PROGRAMS_PREFIX LOAD_TIME_PREFIX "programs:"
#define LOAD_TIME_PROGRAM_SCALE 1024
/* One counter, which stays 0. The record exists if an optimiser may have changed the counts. */
#define LOAD_TIME_OPTIMISED_PREFIX LOAD_TIME_PREFIX "optimised:"

/* Followed by the name of a PTX .entry or .func. The hash is LOAD_TIME_HASH_MARK. */
#define LOAD_TIME_KERNEL_PREFIX LOAD_TIME_PREFIX "kernel:"
#define LOAD_TIME_FUNCTION_PREFIX LOAD_TIME_PREFIX "function:"

/* Their counters. Instructions include those that were inlined, but not those of callees. */
enum load_time_total {
    LOAD_TIME_LAUNCHES, /* 0 for a .func. */
    LOAD_TIME_THREADS,
    LOAD_TIME_THREAD_INSTRUCTIONS,
    LOAD_TIME_WARP_INSTRUCTIONS, /* 0 unless warps are counted. */
    LOAD_TIME_TOTAL_COUNT,
};

/*
 * Followed by the name of a source function's or a kernel's record, whose hash it has. Its one
 * counter is not 0 if that code may also have run while it was not counted.
 */
#define LOAD_TIME_UNCOUNTED_PREFIX LOAD_TIME_PREFIX "uncounted:"

static inline uint64_t load_time_hash(uint64_t hash)
{
    return LOAD_TIME_HASH_MARK | (uint32_t)(hash ^ hash >> 32);
}

static inline bool load_time_is_hash(uint64_t hash)
{
    return hash >> 32 == LOAD_TIME_HASH_MARK >> 32;
}
