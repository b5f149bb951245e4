/* nvcc's device link, which may take the twins (cc/shared/twin.h) of its cubins. */
#pragma once

#include "cc/nvcc/workplace.h"

/* Links the twins if no kernel can then recurse, and else the job as it is. Gives an exit status.
 */
int nvlink_run(struct workplace *workplace, const struct command *job);
