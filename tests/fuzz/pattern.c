/* File name patterns. */
#include "profile/pattern.h"
#include "base/file.h"
#include "tests/fuzz/fuzz.h"

static const char *variable(struct span name)
{
    return (const char *[]){NULL, "7", "/a/b/", "%p..", "../up"}[name.size % 5];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pattern_values values = {"triple", "/start", size & 1 ? "/asked" : NULL, "host", 1,
                                    2,        variable};
    char *pattern = strndup((const char *)data, size);
    struct buffer path = {0}, tagged = {0};
    bool accumulate;

    fuzz_assert(pattern);
    if (!pattern_expand(pattern, &values, &path, &accumulate, &(struct fault){0})) {
        const char *text = buffer_string(&path), *name = file_base_name(text);

        fuzz_assert(text[0] == '/' && span_starts_with(span_of_string(name), "triple."));
        fuzz_assert(!values.folder || span_is(span_of(text, name - text), "/asked/"));
        pattern_tag(text, "tag", &tagged);
        fuzz_assert(tagged.size == path.size + 4);
    }
    free(pattern);
    buffer_free(&path);
    buffer_free(&tagged);
    return 0;
}
