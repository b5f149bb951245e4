/* LLVM's profile sections, as they lie in a device's memory or in a raw file. */
#pragma once

#include "profile/profile.h"

/* One record of __llvm_prf_data. Its pointers are relative to the record, or else absolute. */
struct llvm_record {
    struct profile_record fields;
    uint64_t counters, uniform, bitmap;
    uint64_t function; /* Its address. It is written, but not read. */
};

/* `format` is 10 or 11. */
size_t llvm_record_size(uint32_t format);
struct llvm_record llvm_record_decode(struct span bytes, uint32_t format);
/* Writes llvm_record_size() bytes. */
void llvm_record_encode(const struct llvm_record *record, uint32_t format, uint8_t *bytes);

/*
 * The raw version of a section of records that came without a version word, as front-end profiles
 * do. Where version 10 counts the counters, version 11 has a pointer that devices leave null.
 */
uint32_t llvm_record_guess_format(struct span records);

struct section {
    uint64_t address;
    struct span bytes;
};

struct sections {
    uint64_t version;
    struct section records, counters, uniform, bitmap;
    struct span names;
};

/* Checks every record against the sections' bounds and fills the empty `profile`. */
int sections_decode(const struct sections *sections, struct profile *profile, struct fault *fault);
