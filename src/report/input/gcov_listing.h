/* The annotated sources (.gcov) of llvm-cov's gcov and of gcc 8's, which have no JSON. */
#pragma once

#include "report/input/gcov_object.h"

/* Reads the listings of one object, which are all the files in `folder`, and removes them. */
void gcov_listing_add_folder(struct gcov_object *object, const char *folder);
