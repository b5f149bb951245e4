/*
 * Making code count in its unit. An increment becomes a line of inline PTX that, as far as the
 * optimiser knows, touches none of the program's memory: loads move across it and loops unroll.
 */
#pragma once

#include "cc/clang/packer.h"

void pack_code(struct packer *packer);
