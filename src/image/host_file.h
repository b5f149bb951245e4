/* Programs, libraries and objects that hold device code. */
#pragma once

#include "base/span.h"

#define FATBIN_SECTION ".nv_fatbin"

bool host_section_holds_images(const char *name);

/*
 * Gives a number that tells this build from others, and that neither copying nor stripping changes.
 * False if the file is no ELF or has no device code. Only its headers are read.
 */
bool host_file_identify(struct span bytes, uint64_t *identity);
