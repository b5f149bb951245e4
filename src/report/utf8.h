/* Names, paths and sources are bytes, but HTML, XML and JSON are text. */
#pragma once

#include "base/span.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* A string in which NUL, and each byte that is not UTF-8, is U+FFFD. The caller frees it. */
char *utf8_copy(struct span bytes);
