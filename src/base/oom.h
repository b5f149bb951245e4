/* Running out of memory in a program, which then ends. The library must never use this. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "base/log.h"

/* Ends the program with a message unless an allocation `succeeded`. */
static inline void oom_unless(bool succeeded)
{
    if (!succeeded) {
        log_warning("out of memory");
        exit(EXIT_FAILURE);
    }
}
