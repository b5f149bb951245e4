/* Each unit test program defines this, and main.c runs it. */
#pragma once

#include <check.h>

void unit_add_tests(TCase *tests);
