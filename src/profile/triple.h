/* What the target triples of GPUs look like. */
#pragma once

#include <stdbool.h>

/* Those in the names of profiles, whatever triple the code was built for. */
#define TRIPLE_NVPTX "nvptx64-nvidia-cuda"
#define TRIPLE_AMDGPU "amdgcn-amd-amdhsa"

/* These look at the architecture alone, so `text` need only start with a triple. */
bool triple_is_nvidia(const char *text);
/* LLVM has "amdgcn", and from version 23 also "amdgpu" and the likes of "amdgpu9.42". */
bool triple_is_amd(const char *text);

/* TRIPLE_AMDGPU for every AMD triple, and any other as it is. */
const char *triple_canonical(const char *triple);
