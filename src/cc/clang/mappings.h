/* The coverage mappings of a module, as the globals that clang's front end makes of them. */
#pragma once

#include "cc/clang/llvm.h"
#include "covmap/entry.h"
#include "covmap/regions.h"

struct mappings {
    LLVMModuleRef module;
    struct set paths;          /* The unit's source files, each once. */
    ARRAY(uint32_t) path_of;   /* From a position in the unit's list to one in `paths`. */
    uint64_t files_ref;        /* Stands for that list. */
    ARRAY(LLVMValueRef) added; /* Not yet in llvm.used. */
    ARRAY(LLVMValueRef) removed;
};

/* `paths` stays empty if the module has no mappings. */
int mappings_open(struct mappings *mappings, LLVMModuleRef module, struct fault *fault);
/* Carries out the removals, and frees `mappings`. */
void mappings_close(struct mappings *mappings);

/* The global for the record that an increment counts in, or NULL. */
LLVMValueRef mappings_find(const struct mappings *mappings, LLVMValueRef increment);

int mappings_read(LLVMValueRef global, struct region_map *map, struct fault *fault);
void mappings_add(struct mappings *mappings, uint64_t name_ref, uint64_t hash,
                  const struct region_map *map);
void mappings_replace(struct mappings *mappings, LLVMValueRef global, const struct region_map *map);
void mappings_remove(struct mappings *mappings, LLVMValueRef global);
