/* The values of environment variables that are switches. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* `value` is NULL if the variable is not set. */
static inline bool setting_is_on(const char *value)
{
    return value && *value && strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0 &&
           strcasecmp(value, "no") != 0 && strcasecmp(value, "off") != 0;
}
