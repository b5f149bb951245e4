/*
 * Turning LLVM's profile globals, which NVPTX cannot express, into one unit (devlib/layout.h).
 * pack.c reads them, pack_code.c moves the code over to the unit, and pack_globals.c swaps them for
 * it.
 */
#pragma once

#include "cc/llvm.h"
#include "profile/profile.h"

#define GLOBAL_ADDRESS_SPACE 1

struct pack_request {
    uint64_t id;
    uint32_t raw_version;  /* Of the compiler. Front-end profiles do not state theirs. */
    const char *file_name; /* From the command line, or NULL. */
};

int pack_module(LLVMModuleRef module, const struct pack_request *request, struct fault *fault);

/* A global that goes. */
struct doomed {
    LLVMValueRef global;
    enum {
        DOOMED_OTHER,
        DOOMED_COUNTERS,
        DOOMED_BITMAP,
    } role;
    uint64_t offset; /* Of counters or a bitmap, in the unit's counts. */
};

struct packer {
    LLVMModuleRef module;
    LLVMContextRef context;
    char id[17];
    struct profile profile;
    struct buffer file_name;
    ARRAY(struct doomed) doomed;
    struct table by_address;
};

/* NULL if the value stays. */
struct doomed *packer_find(const struct packer *packer, LLVMValueRef value);

void pack_code(struct packer *packer);
int pack_globals(struct packer *packer, struct fault *fault);
