/*
 * An OpenMP kernel's name holds its source file's device and inode, as in
 * __omp_offloading_fe00_a74392_main_l9, so a profile stops matching when the file is checked out
 * again or saved by an editor. This gives the counts their present names as well.
 */
#pragma once

#include "base/buffer.h"

/*
 * Writes into the empty `out` a copy of the indexed profile in which the kernels that `host_ir`
 * names can be found, as can the static functions of `source` if it has moved to another folder.
 * Returns how many names were added; with none, `out` stays empty. -EINVAL if it is no profile.
 */
long kernel_names_update(struct span profile, struct span host_ir, const char *source,
                         struct buffer *out);
