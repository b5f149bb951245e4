/* The reader and the editor of indexed profiles. The input is a profile, then SEPARATOR, then the
 * host's IR. */
#include "profile/indexed.h"
#include "cc/clang/kernel_names.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR "<host IR>"
#define SOURCE "/new/seed.c"

/* In memory of its own, so that a read past its end is noticed. An empty file is mapped at NULL. */
static struct span copy_of(const uint8_t *data, size_t size)
{
    void *copy = size ? malloc(size) : NULL;

    fuzz_assert(copy || !size);
    return span_of(copy && data ? memcpy(copy, data, size) : NULL, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memmem(data, size, SEPARATOR, strlen(SEPARATOR));
    struct span profile = copy_of(data, end ? (size_t)(end - data) : size);
    struct span rest = span_skip(span_of(data, size), profile.size + strlen(SEPARATOR));
    struct span host_ir = copy_of(rest.data, rest.size);
    struct buffer edited = {0}, again = {0};
    long added = kernel_names_update(profile, host_ir, SOURCE, &edited);
    struct profile counts = {0};

    indexed_read(profile, &counts, &(struct fault){0});
    profile_free(&counts);
    fuzz_assert(added || !edited.size);
    if (added > 0) {
        /* The result is still a profile, and still has the old names. */
        fuzz_assert(edited.size > profile.size);
        fuzz_assert(kernel_names_update(buffer_span(&edited), host_ir, SOURCE, &again) >= added);
    }
    buffer_free(&edited);
    buffer_free(&again);
    free((void *)profile.data);
    free((void *)host_ir.data);
    return 0;
}
