/* Marking statements: one mark for each stretch that threads enter and leave together. */
#pragma once

#include "cc/source/marker.h"

/* Reads the statements between a brace and its partner. */
void statements_read_block(struct marker *marker, uint32_t brace);

/* The same for the function in marker->body. Gives the mark that counts its calls. */
uint32_t statements_read_body(struct marker *marker, uint32_t brace);

/* The same for a constexpr function of C++11, which may hold nothing that runs but its return. */
uint32_t statements_read_sole_return(struct marker *marker, uint32_t brace);
