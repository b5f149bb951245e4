/* Where a device image keeps its counters, as far as its bytes tell. */
#pragma once

#include "base/buffer.h"
#include "image/image.h"
#include "profile/profile.h"

#define LLVM_RECORDS_SECTION "__llvm_prf_data"
#define LLVM_TABLE_SYMBOL "__llvm_profile_sections"
#define LLVM_VERSION_SYMBOL "__llvm_profile_raw_version"
#define LLVM_FILE_NAME_SYMBOL "__llvm_profile_filename"
#define LLVM_NAMES_PREFIX "__llvm_prf_nm"
#define LLVM_RECORD_PREFIX "__profd_"
#define LLVM_COUNTERS_PREFIX "__profc_"
#define LLVM_BITMAP_PREFIX "__profbm_"
#define LLVM_UNIFORM_PREFIX "__llvm_prf_unifcnt_"

/* Addresses are the ELF file's own: a loaded image adds its load bias. */
struct extent {
    uint64_t address, size;
};

/* A zeroed survey is empty. It owns all it holds, so it outlives the image. */
struct survey {
    struct set units; /* The identifiers of gpuprof's own units (devlib/layout.h). */
    /* For the first of them, if they were made at load time: what is not on the device. */
    ARRAY(struct supplied_unit { struct buffer unit, plan; }) supplied;
    struct set uncounted; /* Functions that were left without counters, so as to fit. */
    struct set refused;   /* Those that nvcc would not compile with any. */

    /* LLVM's layouts, best first: its sections, its table of them, a symbol for each function. */
    struct extent records, counters, uniform, bitmap;
    struct buffer table;  /* The name of the table's symbol. */
    struct set functions; /* What follows LLVM_RECORD_PREFIX. */
    struct set name_symbols;

    /* Constants that were found in the file. */
    uint64_t version; /* LLVM's version word, or 0. */
    struct buffer names, covmap, covfun, file_name;
};

/* Adds what `image` shows. The images of one fat binary may share a survey. */
int survey_add(struct survey *survey, const struct image *image, struct fault *fault);

/* Adds a unit that was made at load time to a survey of nothing else, and takes over its buffers.
 */
int survey_supply(struct survey *survey, const char *id, struct buffer *unit, struct buffer *plan);

bool survey_has_counters(const struct survey *survey);
/* Counters in one of LLVM's layouts, as opposed to units. */
bool survey_has_llvm_counters(const struct survey *survey);
void survey_free(struct survey *survey);
