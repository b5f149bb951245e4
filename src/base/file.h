/* File I/O that cannot hurt the process it runs in. All return 0 or a negative errno. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

/* These append to `contents`. */
int file_read(const char *path, struct buffer *contents);
int file_read_all(int fd, struct buffer *contents);

/* Maps a regular file read-only. */
int file_map(const char *path, struct span *contents);
void file_unmap(struct span contents);

/* A dead pipe or a file-size limit gives an error, not a signal. */
int file_write_all(int fd, struct span contents);

/* Writes in place, as a compiler does: `path` may be a device or a link. */
int file_overwrite(const char *path, struct span contents);

/* Creates the folders that lead to `path`. */
int file_make_parents(const char *path);

/* What follows the last slash. */
const char *file_base_name(const char *path);

bool file_same(const struct stat *a, const struct stat *b);
