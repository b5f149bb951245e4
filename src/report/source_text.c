#include "report/source_text.h"

#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"

#define SOURCE_WIDTH 60

const char *source_short_path(const char *path)
{
    char *here = getcwd(NULL, 0);
    size_t size = here ? strlen(here) : 0;
    bool inside = here && !strncmp(path, here, size) && path[size] == '/';

    free(here);
    return inside ? path + size + 1 : path;
}

char *source_line_text(const char *path, uint32_t line)
{
    struct span file, rest;
    size_t size = 0;
    char *text;

    file_map(path, &file);
    for (rest = file; rest.size && line > 1; rest = span_skip(rest, 1))
        line -= rest.data[0] == '\n';
    while (rest.size && (rest.data[0] == ' ' || rest.data[0] == '\t'))
        rest = span_skip(rest, 1);
    while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r' &&
           (size < SOURCE_WIDTH || (rest.data[size] & 0xc0) == 0x80))
        size++;
    text = strndup(size ? (const char *)rest.data : "", size);
    oom_unless(text);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    file_unmap(file);
    return text;
}
