/* --changed: the lines that differ from a commit, as git tells them. */
#pragma once

#include "base/set.h"

/* A zeroed one is empty. */
struct changes {
    struct set paths; /* With links resolved. */
    ARRAY(struct changed_file {
        ARRAY(struct changed_range { uint32_t first, last; }) ranges; /* In order. */
    })
    files;
};

/*
 * Reads what the working tree has added or changed since it parted from `ref`, with the files that
 * git neither tracks nor ignores. A `ref` of the form A..B or A...B goes to git diff as it is.
 * False after a message.
 */
bool changes_read(struct changes *changes, const char *ref);

/* NULL if the file has no such line. */
const struct changed_file *changes_find(const struct changes *changes, const char *path);
bool changes_touch(const struct changed_file *file, uint32_t line);

void changes_free(struct changes *changes);
