/* A folder for the temporary files of one run. */
#pragma once

#include "base/buffer.h"

/* Makes one in $TMPDIR, and puts its path into the empty `path`. Gives an exit status. */
int folder_make(struct buffer *path);

/* Removes it with all that it holds, if it was made, and frees `path`. */
void folder_remove(struct buffer *path);
