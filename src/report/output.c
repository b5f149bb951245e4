#include "report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/log.h"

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

/* The size of the multi-byte character at `at`, or 0 if it is not valid. */
static size_t utf8_size(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    uint32_t code = *at & (0x7f >> size);

    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code < least[size] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : size;
}

void output_json_string(FILE *out, const char *text)
{
    putc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        size_t size = *at < 0x80 ? 1 : utf8_size(at);

        if (*at == '"' || *at == '\\') {
            fprintf(out, "\\%c", *at);
        } else if (*at < ' ' || !size) {
            fprintf(out, "\\u%04x", size ? *at : 0xfffd);
        } else {
            fwrite(at, size, 1, out);
            at += size - 1;
        }
    }
    putc('"', out);
}
