/* The entries of __llvm_covmap: each lists the source files of one translation unit. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"

#define COVMAP_HEADER_SIZE 16

/* Position 0 of a list is the compiler's working folder. */
#define FILE_LIST_FIRST_FILE 1

/* Appends each path and a NUL to `paths`, and gives the reference by which functions name it. */
int file_list_decode(struct span entry, uint64_t *files_ref, struct buffer *paths,
                     struct fault *fault);

/* Appends an entry with no working folder, and returns its reference. */
uint64_t file_list_encode(const struct span *paths, size_t count, struct buffer *out);
