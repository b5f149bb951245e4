/* Finding files in folders. */
#pragma once

#include <sys/stat.h>

#include "base/clock.h"
#include "base/set.h"

enum file_type {
    FILE_OTHER,
    FILE_PROFILE,
    FILE_BINARY, /* An ELF executable or shared library. */
};

/* Judged by the first bytes, or by a name with ".profraw": a torn profile may have none. */
enum file_type file_type_of(const char *path);

/* Whether `seen` lacked this file, under any name. It has it now. */
bool file_is_new(struct set *seen, const struct stat *status);

static inline uint64_t modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
}

enum walk_flags {
    WALK_QUIETLY = 1,
    WALK_OBJECTS = 2, /* Also enter the folders where CMake and libtool put object files. */
};

/* False ends the walk. */
typedef bool (*walk_visit)(const char *path, void *context);

/*
 * Visits the files in `folder` and below it: the shallowest first, and in order of name. Hidden
 * files, CMake's own folders and links to folders are passed over. A subfolder that cannot be read
 * gets a warning; the result is a negative errno if `folder` itself cannot.
 */
int walk_folder(const char *folder, unsigned flags, walk_visit visit, void *context);
