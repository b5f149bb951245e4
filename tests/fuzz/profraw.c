/* The profiles and mapping objects that a writer finds in its way. */
#include "profile/mapping.h"
#include "profile/names.h"
#include "profile/raw.h"
#include "tests/fuzz/fuzz.h"

/* What we add up and write must read back the same. */
static void write_back(const struct profile *profile, const struct raw_stamp *stamp)
{
    struct profile sum = {0}, again = {0};
    struct buffer file = {0};
    struct raw_stamp restamped;

    if (!profile_add(&sum, profile) &&
        !raw_write(&sum, PROFILE_FORMAT(profile->version), stamp, &file)) {
        struct span rest = buffer_span(&file);

        fuzz_assert(!raw_read(&rest, &again, &restamped, &(struct fault){0}) && !rest.size);
        fuzz_assert(span_equal(span_of(sum.counters.items, sum.counters.count * 8),
                               span_of(again.counters.items, again.counters.count * 8)));
    }
    profile_free(&sum);
    profile_free(&again);
    buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile profile = {0}, mapped = {0};
    struct span rest = span_of(data, size);
    struct name_index names = {0};
    struct buffer object = {0};
    struct fault fault = {0};
    struct raw_stamp stamp;

    fuzz_assert(raw_build_id(rest).size <= size);
    if (!mapping_read_object(rest, &mapped, &fault))
        mapping_write_object(&mapped, &object);
    if (!raw_read(&rest, &profile, &stamp, &fault)) {
        name_index_add(&names, &profile.names, &fault);
        write_back(&profile, &stamp);
    }
    name_index_free(&names);
    profile_free(&profile);
    profile_free(&mapped);
    buffer_free(&object);
    return 0;
}
