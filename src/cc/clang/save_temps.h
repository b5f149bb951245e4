/* -save-temps has clang compile the preprocessor's output, which coverage mappings would then name.
 */
#pragma once

#include "cc/clang/listing.h"

/* Makes each job that would compile such a file read its source instead. The file is still made. */
void save_temps_read_sources(struct listing *listing);
