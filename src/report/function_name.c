#include "report/function_name.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/loader.h"
#include "base/oom.h"

#define LONGEST_NAME 80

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

/* Whether the '<' or '>' at `at` belongs to an operator's name, or to an arrow. */
static bool is_operator(const char *name, const char *at)
{
    const char *start = at;

    while (start > name && strchr("<>=-", start[-1]) && at - start < 2)
        start--;
    return span_ends_with(span_of(name, start - name), "operator") ||
           (*at == '>' && at > name && at[-1] == '-');
}

/* Replaces what lies more than `kept` deep in these brackets with "...". */
static void elide(struct buffer *name, const char *brackets, int kept)
{
    const char *text = buffer_string(name);
    struct buffer result = {0};
    int depth = 0;

    for (const char *at = text; *at; at++) {
        bool counts = *brackets != '<' || !is_operator(text, at);

        if (counts && *at == brackets[1] && depth)
            depth--;
        if (depth <= kept)
            buffer_append(&result, at, 1);
        if (counts && *at == brackets[0] && depth++ == kept && at[1] != brackets[1])
            buffer_append_string(&result, "...");
    }
    buffer_free(name);
    *name = result;
}

static void remove_text(struct buffer *name, size_t at, size_t size)
{
    memmove(name->data + at, name->data + at + size, name->size - at - size);
    buffer_truncate(name, name->size - size);
}

/* Removes each part that begins with `start`, up to and with the next `close`. */
static void remove_parts(struct buffer *name, const char *start, const char *close)
{
    for (const char *at, *end;
         (at = strstr(buffer_string(name), start)) && (end = strstr(at, close));)
        remove_text(name, at - buffer_string(name), end + strlen(close) - at);
}

/* The start goes last, since the function's own name is near the end. */
static void shorten(struct buffer *name)
{
    remove_parts(name, "(anonymous namespace)", "::");
    remove_parts(name, "_INTERNAL_", "::"); /* nvcc's, around static functions. */
    remove_parts(name, "[abi:", "]");       /* Numba's hold its compile options. */
    for (int kept = 3; kept > 0 && name->size > LONGEST_NAME; kept--)
        elide(name, "<>", kept);
    if (name->size > LONGEST_NAME)
        elide(name, "()", 0);
    if (name->size > LONGEST_NAME)
        elide(name, "<>", 0);
    if (name->size > LONGEST_NAME && span_starts_with(buffer_span(name), "_Z")) {
        buffer_truncate(name, LONGEST_NAME - 3);
        buffer_append_string(name, "...");
    } else if (name->size > LONGEST_NAME) {
        remove_text(name, 3, name->size - LONGEST_NAME);
        memcpy(name->data, "...", 3);
    }
}

static void append_short_name(struct buffer *name, struct span symbol)
{
    char *copy = strndup((const char *)symbol.data, symbol.size), *plain;

    oom_unless(copy);
    plain = demangle(copy);
    buffer_append_string(name, plain);
    shorten(name);
    free(plain);
    free(copy);
}

/* After the prefix come two hexadecimal numbers, the function, "_l" and the line, and suffixes. */
static bool append_target_region(struct buffer *name, const char *symbol)
{
    const char *function = symbol + strlen(OPENMP_KERNEL_PREFIX), *place = NULL;

    for (int i = 0; i < 2; i++) {
        function += strspn(function, "0123456789abcdef");
        if (*function++ != '_')
            return false;
    }
    for (const char *at = function; (at = strstr(at, "_l")); at++)
        place = isdigit((unsigned char)at[2]) ? at : place;
    if (place) {
        append_short_name(name, span_of(function, place - function));
        buffer_printf(name, ", target region at line %lu", strtoul(place + 2, NULL, 10));
    }
    return place;
}

/* Where the suffix starts that clang or gcc gives code outlined from a directive, or NULL. */
static const char *find_outlined(const char *symbol)
{
    static const char *const marks[] = {".omp_outlined", "_omp_outlined", "._omp_fn."};

    for (size_t i = 0; i < sizeof(marks) / sizeof(*marks); i++)
        if (strstr(symbol, marks[i]))
            return strstr(symbol, marks[i]);
    return NULL;
}

/* gpuprof-cc calls a directive's record FUNCTION.omp_DIRECTIVE_lLINE. Gives that dot, or NULL. */
static const char *find_directive(const char *symbol, char directive[16], unsigned *line)
{
    const char *dot = strrchr(symbol, '.');
    char digits[10];

    if (!dot || sscanf(dot, ".omp_%15[a-z]_l%9[0-9]", directive, digits) != 2)
        return NULL;
    *line = strtoul(digits, NULL, 10);
    return dot;
}

bool name_has_no_types(const char *symbol)
{
    char *rest;

    if (strncmp(symbol, "_ZN", 3) != 0)
        return strncmp(symbol, "_Z", 2) != 0;
    for (symbol += 3; isdigit((unsigned char)*symbol);) {
        size_t size = strtoul(symbol, &rest, 10);

        symbol = rest + strnlen(rest, size);
    }
    return !strcmp(symbol, "E");
}

/* In relocatable code, nvcc puts a counted string that stands for the file before a static name. */
static const char *without_static_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    size_t size;
    char *rest;

    if (!span_starts_with(span_of_string(symbol), prefix))
        return symbol;
    size = strtoul(symbol + strlen(prefix), &rest, 10);
    return size < strlen(rest) && size + 2 < strlen(rest) ? rest + size + 2 : symbol;
}

/* A dot and what follows it mark a compiler's copy of a C++ symbol, or one of several overloads. */
static size_t size_without_suffix(const char *symbol)
{
    const char *dot = *symbol == '_' ? strchr(symbol, '.') : strrchr(symbol, '.');

    return dot && (*symbol == '_' || !dot[1 + strspn(dot + 1, "0123456789")])
               ? (size_t)(dot - symbol)
               : strlen(symbol);
}

bool name_is_outlined(const char *symbol)
{
    return find_outlined(symbol) || strstr(symbol, OPENMP_KERNEL_PREFIX) ||
           span_starts_with(span_of_string(symbol), "__captured_stmt");
}

bool name_is_target_region(const char *symbol)
{
    return strstr(symbol, OPENMP_KERNEL_PREFIX) || strstr(symbol, ".omp_target_l");
}

char *readable_name(const char *symbol, uint32_t line)
{
    struct buffer name = {0};
    const char *outlined, *record;
    char directive[16];

    symbol = without_static_prefix(name_without_file(symbol));
    outlined = find_outlined(symbol);
    record = find_directive(symbol, directive, &line);
    if (span_starts_with(span_of_string(symbol), OPENMP_KERNEL_PREFIX) &&
        append_target_region(&name, symbol)) {
        /* That is all. */
    } else if (record) {
        append_short_name(&name, span_of(symbol, record - symbol));
        buffer_printf(&name, ", %s region at line %u", directive, line);
    } else if (outlined) {
        append_short_name(&name, span_of(symbol, outlined - symbol));
        buffer_printf(&name, "%sOpenMP region", name.size ? ", " : "");
        if (line)
            buffer_printf(&name, " at line %u", line);
    } else {
        append_short_name(&name, span_of(symbol, size_without_suffix(symbol)));
    }
    buffer_append_string(&name, name.size ? "" : "?");
    oom_unless(!name.failed);
    return (char *)name.data;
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
