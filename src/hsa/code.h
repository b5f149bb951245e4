/* The loaded code objects that have counters. An executable holds one or more, each on one agent.
 */
#pragma once

#include "hsa/api.h"

/* Call while the object's bytes, which ROCr only borrows, are still there. */
void hsa_code_add(hsa_executable_t executable, hsa_loaded_code_object_t loaded);

/* Freezing puts the objects on their devices: only then can they be read. */
void hsa_code_freeze(hsa_executable_t executable);

/* An executable whose handle is 0 stands for all of them. */
void hsa_code_read(hsa_executable_t executable);
void hsa_code_remove(hsa_executable_t executable);

bool hsa_code_any(void);

/* Whether a kernel has outlasted the wait for it. */
void hsa_code_set_busy(bool busy);
