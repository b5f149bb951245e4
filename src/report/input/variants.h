/* What to do when one function was compiled several times. */
#pragma once

#include "report/input/functions.h"

/* Drops redundant functions, joins the variants of each, and sorts by file and name. */
void variants_resolve(struct functions *functions);
