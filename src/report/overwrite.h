/* Keeping a slip in -o from destroying a file. Each is false, after a message, if it would. */
#pragma once

#include "base/set.h"

/* The file may be replaced unless it is one of `inputs`, a binary, or something that a run wrote.
 */
bool overwrite_check_file(const char *path, const struct set *inputs);

/* An HTML report on `sources` may replace only the files of another. */
bool overwrite_check_html(const char *folder, const struct set *sources);
