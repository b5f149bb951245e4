/* Finding the functions that clang has outlined from a kernel or function, and their directives. */
#pragma once

#include "cc/clang/mappings.h"
#include "cc/clang/omp_source.h"

#define NONE UINT32_MAX

struct unit {
    struct omp_source *source;
    struct mappings mappings;
    const char *name;
    uint64_t id;
    struct fault *fault;
    bool warned;
};

/* A kernel or a function of the source, and all that clang has outlined from it. */
struct family {
    struct unit *unit;
    LLVMValueRef root;
    struct span path;   /* As debug locations have it. */
    uint32_t file;      /* In the source, or NONE. */
    uint32_t listed_as; /* In the mappings' list of files, or NONE. */
    bool has_stranger;  /* A member comes from a directive that is not in the file. */
    ARRAY(struct member {
        LLVMValueRef function;
        LLVMValueRef entry; /* NULL in a function that only calls or serves the others. */
        const struct directive *directive; /* Whose statement it runs, if any. */
        uint32_t parent;                   /* The nearest member with an `entry`, or NONE. */
    })
    members;
};

/* The path that has most in common with the end of `path`, and at least its base name, or NONE. */
uint32_t omp_closest_path(const struct set *paths, struct span path);

/* The number after "_l" in a name such as __omp_offloading_fe00_a74392_main_l9, or else 0. */
uint32_t omp_kernel_line(LLVMValueRef function, struct span *parent);

/* Clang's own functions have names that are not the program's to use. */
bool omp_is_generated(LLVMValueRef function);

/* Given the unit and the root, sets the path and the file's two positions. */
void omp_family_find_file(struct family *family);

/* The innermost one that the line is part of. */
struct directive *omp_family_directive_at(const struct family *family, uint32_t line);

/* Lists the members, the root first. `directive` is the root's own, if it is a kernel. */
void omp_family_gather(struct family *family, const struct directive *directive);
