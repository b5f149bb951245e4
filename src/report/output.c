#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"

bool output_write(const char *path, struct span contents)
{
    struct stat status;
    int error;

    if (!path || !strcmp(path, "-")) /* main() checks the stream. */
        return !contents.size || fwrite(contents.data, contents.size, 1, stdout);
    error = file_make_parents(path);
    /* A link, a pipe or a device such as /dev/stdout must stay what it is. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        error = file_overwrite(path, contents);
    else if (!error)
        error = draft_replace_file(path, contents, DRAFT_PRIVATE);
    if (error)
        log_warning("cannot write %s: %s", path, strerror(-error));
    return !error;
}

void output_open(struct output *output)
{
    *output = (struct output){0};
    output->stream = open_memstream(&output->text, &output->size);
    oom_unless(output->stream);
}

bool output_close(struct output *output, const char *path)
{
    bool done;

    oom_unless(!fclose(output->stream));
    done = path && output_write(path, span_of(output->text, output->size));
    free(output->text);
    return done;
}
