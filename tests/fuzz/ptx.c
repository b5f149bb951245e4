/* PTX text, through both ways of rewriting it. */
#include "profile/unit.h"
#include "ptx/instrument.h"
#include "ptx/tune.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The size picks the options, so that the input stays plain text. */
    struct instrument_request request = {
        .options = {.relocatable = size & 2},
        .records.count_warps = size & 4,
    };
    struct span text = span_of(data, size), name;
    struct instrumented result = {0};
    struct profile profile = {0};
    struct buffer tuned = {0};
    struct fault fault = {0};

    ptx_tune(text, &request.options, &tuned, NULL, &fault);
    if (!ptx_instrument(text, &request, &result, &fault))
        fuzz_assert(!unit_decode(buffer_span(&result.unit), &profile, &name, &fault));
    instrumented_free(&result);
    profile_free(&profile);
    buffer_free(&tuned);
    return 0;
}
