/* Marking the conditions within expressions, and noting their lines. Ranges are of tokens. */
#pragma once

#include "cc/source/marker.h"

void expressions_read(struct marker *marker, uint32_t first, uint32_t end,
                      struct expression_context context);

/* The same for a statement, which may be a declaration such as `T &&name(value)`. */
void expressions_read_statement(struct marker *marker, uint32_t first, uint32_t end,
                                struct expression_context context);

/*
 * Whether a condition is one branch, which the caller must note. Else it is a literal, or is made
 * of && and ||, whose operands are the branches.
 */
bool expressions_is_one_branch(const struct tokens *tokens, uint32_t first, uint32_t end);
