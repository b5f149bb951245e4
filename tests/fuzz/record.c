/* Records of runs. What was read is written, and must then read as the same. */
#include "profile/run_record.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct run_record record = {0}, again = {0};
    struct buffer first = {0}, second = {0};

    if (!run_record_parse(span_of(data, size), &record, &(struct fault){0})) {
        for (size_t i = 0; i < record.facts.count; i++)
            run_record_calls_earlier(&record, record.facts.items[i].text,
                                     &(struct raw_stamp){.created_ns = 1, .written_ns = 1});
        fuzz_assert(!run_record_print(&record, &first));
        fuzz_assert(!run_record_parse(buffer_span(&first), &again, &(struct fault){0}));
        fuzz_assert(!run_record_print(&again, &second));
        fuzz_assert(span_equal(buffer_span(&first), buffer_span(&second)));
    }
    run_record_free(&record);
    run_record_free(&again);
    buffer_free(&first);
    buffer_free(&second);
    return 0;
}
