#include "profile/pattern.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"

static int expand_variable(struct span name, const struct pattern_values *values,
                           struct buffer *out, struct fault *fault)
{
    const char *value = values->variable(name);

    if (!value)
        return fault_set(fault, EINVAL, "%.*s is not set", SPAN_FORMAT(name));
    buffer_append_string(out, value);
    return 0;
}

/* `at` follows a '%'. Returns how many characters the specifier has, or a negative errno. */
static long expand_specifier(const char *at, const struct pattern_values *values,
                             struct buffer *out, bool *accumulate, struct fault *fault)
{
    size_t digits = strspn(at, "0123456789");
    const char *end;
    int error;

    if (at[digits] == 'm' && digits < 10) {
        long pool = digits ? 0 : 1;

        for (size_t i = 0; i < digits; i++)
            pool = pool * 10 + (at[i] - '0');
        if (!pool)
            return fault_set(fault, EINVAL, "%%0m asks for a pool of no files");
        buffer_printf(out, "%" PRIu64 "_%ld", values->signature, values->pid % pool);
        *accumulate = true;
        return (long)digits + 1;
    }
    switch (*at) {
    case 'p':
        buffer_printf(out, "%ld", values->pid);
        return 1;
    case 'h':
        buffer_append_string(out, values->host);
        return 1;
    case 'b':
        buffer_printf(out, "%016" PRIx64, values->signature);
        return 1;
    case 'c': /* Continuous mode concerns the host's runtime alone. */
        return 1;
    case '%':
        buffer_append_string(out, "%");
        return 1;
    case 't':
        error = expand_variable(span_of_string("TMPDIR"), values, out, fault);
        return error ? error : 1;
    case 'q':
        end = at[1] == '{' ? strchr(at, '}') : NULL;
        if (!end)
            return fault_set(fault, EINVAL, "%%q needs a variable, as in %%q{RANK}");
        error = expand_variable(span_of(at + 2, end - at - 2), values, out, fault);
        return error ? error : end - at + 1;
    default: /* Like LLVM, drop the '%'. */
        return 0;
    }
}

int pattern_expand(const char *pattern, const struct pattern_values *values, struct buffer *path,
                   bool *accumulate, struct fault *fault)
{
    struct buffer expanded = {0};
    const char *whole, *name;
    long used = 0;

    *accumulate = false;
    for (const char *at = pattern; *at && used >= 0; at++) {
        if (*at != '%')
            buffer_append(&expanded, at, 1);
        else if ((used = expand_specifier(at + 1, values, &expanded, accumulate, fault)) > 0)
            at += used;
    }
    whole = buffer_string(&expanded);
    name = file_base_name(whole);

    if ((values->folder ? values->folder : whole)[0] != '/')
        buffer_printf(path, "%s/", values->start_folder);
    if (values->folder)
        buffer_printf(path, "%s/", values->folder);
    else
        buffer_append(path, whole, name - whole);
    if (values->triple)
        buffer_printf(path, "%s.", values->triple);
    buffer_append_string(path, *name ? name : PATTERN_DEFAULT);

    path->failed |= expanded.failed;
    buffer_free(&expanded);
    return used < 0 ? (int)used : buffer_status(path);
}

bool pattern_discards(const char *pattern, const char *folder)
{
    return !folder && !strcmp(pattern, "/dev/null");
}

struct span pattern_stem(const char *path)
{
    struct span stem = span_of_string(path);

    if (span_ends_with(stem, ".profraw"))
        stem.size -= strlen(".profraw");
    return stem;
}

/* A kind of profile, or anything that ends in a dash and a number, as HOST-PID does. */
static bool is_tag(struct span tag)
{
    size_t end = tag.size;

    while (end && tag.data[end - 1] >= '0' && tag.data[end - 1] <= '9')
        end--;
    if (end && end < tag.size && tag.data[end - 1] == '-')
        return true;
    return (span_starts_with(tag, "ir-v") || span_starts_with(tag, "frontend-v")) &&
           !span_contains(tag, ".");
}

bool pattern_names_profile(const char *name, const char *file)
{
    const char *dot = strchr(file, '.');
    struct span stem = pattern_stem(name), rest, start;

    if (!dot || dot == file)
        return false;
    rest = pattern_stem(dot + 1);
    if (strcmp(name + stem.size, dot + 1 + rest.size) != 0 ||
        !span_take(&rest, stem.size, &start) || !span_equal(start, stem))
        return false;
    return !rest.size || (rest.data[0] == '.' && is_tag(span_skip(rest, 1)));
}

void pattern_tag(const char *path, const char *tag, struct buffer *tagged)
{
    struct span stem = pattern_stem(path);

    buffer_printf(tagged, "%.*s.%s%s", SPAN_FORMAT(stem), tag, path + stem.size);
}
