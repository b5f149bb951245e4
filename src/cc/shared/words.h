/* Parting text into the words of a command. */
#pragma once

#include "base/process.h"

/* As GNU tools read response files: blanks separate, either quote groups, a backslash escapes. */
void words_split(const char *text, struct command *words);
