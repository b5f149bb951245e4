/* The HSA back end, which serves HIP and OpenMP on AMD. ROCr loads it as a tool. */
#pragma once

#include <hsa/hsa.h>
#include <stdbool.h>

#define HSA_RUNTIME_FILE "libhsa-runtime64.so.1"

/* What ROCr looks for in a tool. It calls these at each start and end of the runtime. */
extern const uint32_t HSA_AMD_TOOL_PRIORITY;
bool OnLoad(void *table, uint64_t version, uint64_t failed_count, const char *const *failed);
void OnUnload(void);

/* Call after hsa_init() has succeeded: it says so if ROCr has passed us over. */
void hsa_tool_check(void);
