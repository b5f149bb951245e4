/*
 * The next version of a file, under a hidden name beside it. Each file has one such name, so killed
 * writers leave at most one draft, which the next writer removes. A lock on the draft is what keeps
 * other writers out. All return 0 or a negative errno.
 */
#pragma once

#include "base/buffer.h"

struct draft {
    int fd;
    struct buffer name;
};

/*
 * Creates the empty draft of `path`, never through a link. If `shared`, waits for its turn, and
 * gives -ENOLCK if that cannot be done. Otherwise the caller must be the only writer.
 */
int draft_open(struct draft *draft, const char *path, bool shared);
int draft_write(const struct draft *draft, struct span contents);
/* Puts it in the place of `path`, in one step. */
int draft_publish(const struct draft *draft, const char *path);
/* Discards it unless it was published. For any draft that draft_open() has seen. */
void draft_close(struct draft *draft);

/* Tells from a copy of a written draft's descriptor, once its writer is done or dead. */
bool draft_was_published(const struct draft *draft);
