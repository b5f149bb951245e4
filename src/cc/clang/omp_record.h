/* A profile record and mapping of our own, for one OpenMP region. Several functions may count in
 * it. */
#pragma once

#include "cc/clang/mappings.h"

/* A term, as in covmap/regions.h. */
typedef uint32_t term_t;

/* A zeroed one is empty. */
struct omp_record {
    struct region_map map;
    ARRAY(uint32_t) ordinals;  /* For each region, as given to omp_record_add(). */
    struct table by_start;     /* Of the regions. */
    ARRAY(LLVMValueRef) calls; /* Those that must be told the record's name, hash and size. */
    uint32_t counters, bitmap_bits;
};

/*
 * A new counter of the threads that come to `instruction`, or if `condition` is given, of those for
 * which it holds there. `model` is any of clang's increments.
 */
term_t omp_record_count(struct omp_record *record, LLVMValueRef model, LLVMValueRef instruction,
                        LLVMValueRef condition);

/* `operation` is TERM_SUM or TERM_DIFFERENCE. */
term_t omp_record_combine(struct omp_record *record, enum term_tag operation, term_t a, term_t b);

/*
 * Adds to the counts of the region with the same kind, start and ordinal, if there is one. The
 * ordinal tells apart the branches of a macro, which all have one position.
 */
void omp_record_add(struct omp_record *record, struct region region, uint32_t ordinal);

/* Takes over the MC/DC bitmap of a function, and clang's decisions in it that lie on our branches.
 */
void omp_record_adopt_decisions(struct omp_record *record, LLVMValueRef function,
                                const struct region_map *clangs);

/*
 * Puts the record into the module, unless it is empty, and frees it. `file` is a position in the
 * unit's list, and `unit` differs from that of every other unit.
 */
void omp_record_finish(struct omp_record *record, struct mappings *mappings, const char *name,
                       uint32_t file, uint64_t unit);
