/* What gcov prints with --json-format, from gcc 9 on. */
#pragma once

#include "report/input/gcov_object.h"

/* False if it is not that. */
bool gcov_json_add(struct gcov_object *object, const char *text);
