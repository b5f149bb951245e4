/*
 * The next version of a file, written under a hidden name beside it and then renamed: readers see
 * the old file or the new one, never a part. All return 0 or a negative errno.
 */
#pragma once

#include "base/buffer.h"

struct draft {
    int fd;
    struct buffer name;
};

/* The first two use one name for each file, so the next writer removes what a killed one left. */
enum draft_mode {
    DRAFT_LOCKED,      /* Writers take turns. -ENOLCK if that cannot be arranged. */
    DRAFT_SOLE_WRITER, /* The caller knows that there is no other writer. */
    DRAFT_PRIVATE,     /* Each writer has a name of its own, and the last to publish wins. */
};

/* Creates the empty draft of `path`, never through a link. */
int draft_open(struct draft *draft, const char *path, enum draft_mode mode);
/* Likewise, but waits for a lock no later than the steady time `deadline`. */
int draft_open_until(struct draft *draft, const char *path, enum draft_mode mode,
                     uint64_t deadline);
int draft_write(const struct draft *draft, struct span contents);
/* Puts it in the place of `path`, in one step. */
int draft_publish(const struct draft *draft, const char *path);
/* Discards it unless it was published. For any draft that draft_open() has seen. */
void draft_close(struct draft *draft);

/* Opens, writes, publishes and closes a draft. */
int draft_replace_file(const char *path, struct span contents, enum draft_mode mode);

/* Tells from a copy of a written draft's descriptor, once its writer is done or dead. */
bool draft_was_published(const struct draft *draft);
