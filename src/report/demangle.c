#include "report/demangle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/loader.h"
#include "base/oom.h"

char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

#define CXX_FUNCTIONS(X) X(__cxa_demangle)
LAZY_LIBRARY(cxx, "libstdc++.so.6", CXX_FUNCTIONS);

const char *name_without_file(const char *name)
{
    for (const char *at = name + strlen(name); at > name; at--)
        if (at[-1] == ':' || at[-1] == ';')
            return at - 1 > name && at[-2] == ':' ? name : at; /* "::" is no separator. */
    return name;
}

char *demangle(const char *symbol)
{
    const char *name = name_without_file(symbol);
    char *plain = NULL, *result;
    struct fault ignored;
    int status;

    if (!strncmp(name, "_Z", 2) && !lazy_library_open(&cxx_library, &ignored))
        plain = cxx.__cxa_demangle(name, NULL, NULL, &status);
    oom_unless(asprintf(&result, "%.*s%s", (int)(name - symbol), symbol, plain ? plain : name) >=
               0);
    free(plain);
    return result;
}

void demangle_lines(void)
{
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, stdin) > 0) {
        char *rest = line, *name = demangle(strsep(&rest, "\n"));

        puts(name);
        free(name);
    }
    free(line);
}
