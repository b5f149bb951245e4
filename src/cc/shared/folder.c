#include "cc/shared/folder.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"

int folder_make(struct buffer *path)
{
    const char *parent = getenv("TMPDIR");

    buffer_printf(path, "%s/gpuprof-cc-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!path->failed && mkdtemp((char *)path->data))
        return 0;
    log_warning("cannot create %s: %s", buffer_string(path), strerror(errno));
    buffer_free(path);
    return EXIT_FAILURE;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void folder_remove(struct buffer *path)
{
    if (path->size)
        nftw(buffer_string(path), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    buffer_free(path);
}
