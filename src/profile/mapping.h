/* Coverage mappings, and the ELF objects that hand them to llvm-cov. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

#define MAPPING_SUFFIX ".mapping.o"

#define MAPPING_COVMAP_SECTION "__llvm_covmap"
#define MAPPING_COVFUN_SECTION "__llvm_covfun"
#define MAPPING_NAMES_SECTION "__llvm_prf_names"

/* Adds the entries of the two sections to the profile. */
int mapping_add(struct profile *profile, struct span covmap, struct span covfun,
                struct fault *fault);

/* Writes the profile's mappings and names into the empty `out`. */
int mapping_write_object(const struct profile *profile, struct buffer *out);

/* Adds the mappings and names of an object that mapping_write_object() made. */
int mapping_read_object(struct span object, struct profile *profile, struct fault *fault);

/* Appends the name of the object that belongs to a profile: NAME.profraw has NAME.mapping.o. */
void mapping_path(const char *profile_path, struct buffer *path);
