/*
 * gcov's files lie beside their object. When nvcc compiles and links in one command, that is a
 * temporary file, and nvcc removes them with it. So it is made to keep its files in OUTPUT-gcov.
 */
#pragma once

#include "cc/nvcc/arguments.h"
#include "cc/nvcc/listing.h"

/* If the command needs such a folder, makes it, puts its path into `folder`, and extends `command`.
 */
void gcov_folder_prepare(const struct nvcc_arguments *arguments, const struct nvcc_listing *listing,
                         struct buffer *folder, struct command *command);

/* After the command: removes what gcov does not need, and frees `folder`. */
void gcov_folder_tidy(struct buffer *folder);
