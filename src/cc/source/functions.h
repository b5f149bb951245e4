/* Finding the functions that may run on a device, and naming them. */
#pragma once

#include "cc/source/marker.h"

/* Reads those in a range of tokens, at any depth. */
void functions_read_declarations(struct marker *marker, uint32_t first, uint32_t end);

/* Reads a lambda within a device function. */
void functions_read_lambda(struct marker *marker, uint32_t introducer, uint32_t body);
