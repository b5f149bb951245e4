/* What gpuprof-cc calls LLVM's profile variables on AMD GPUs. All prefixes have one length. */
#pragma once

#define AMD_COUNTERS_PREFIX "__gpuprofc_"
#define AMD_RECORD_PREFIX "__gpuprofd_"
#define AMD_BITMAP_PREFIX "__gpuprofb_"
#define AMD_UNIFORM_PREFIX "__gpuprofu_"
