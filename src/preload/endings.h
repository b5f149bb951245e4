/* Hooks on _exit and the exec functions. */
#pragma once

/* Looks up the functions that they stand in for, which a vfork child or a handler could not. */
void endings_find_real(void);
