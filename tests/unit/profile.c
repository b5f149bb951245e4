#include <errno.h>

#include "base/hash.h"
#include "devlib/layout.h"
#include "profile/mapping.h"
#include "profile/names.h"
#include "profile/pattern.h"
#include "profile/raw.h"
#include "profile/sections.h"
#include "profile/unit.h"
#include "tests/unit/sample.h"

static struct fault fault;

START_TEST(adding_sums_counts_and_joins_bitmaps)
{
    struct profile total = {0}, more = {0};

    sample_add(&total, "f", 5, 0x01);
    sample_add(&more, "g", UINT64_C(1) << 40, 0);
    sample_add(&more, "f", 7, 0x84);
    ck_assert_int_eq(profile_add(&total, &more), 0);
    ck_assert_uint_eq(total.records.count, 2);
    ck_assert_int_eq(sample_count(&total, "f"), 12);
    ck_assert_int_eq(sample_count(&total, "g"), INT64_C(1) << 40);
    ck_assert_uint_eq(total.bitmap.items[0], 0x85);
    ck_assert_uint_eq(total.names.members.count, 2);

    more.records.items[1].hash++;
    ck_assert_int_eq(profile_add(&total, &more), 0);
    ck_assert_uint_eq(total.records.count, 3);
    ck_assert_int_eq(sample_count(&total, "f"), 12);
    profile_free(&total);
    profile_free(&more);
}
END_TEST

START_TEST(unknown_versions_are_refused_by_name)
{
    ck_assert_int_eq(profile_check_version(11 | PROFILE_FLAG_IR, &fault), 0);
    ck_assert_int_eq(profile_check_version(12, &fault), -ENOTSUP);
    ck_assert_ptr_nonnull(strstr(fault.text, "version 12"));
    ck_assert_int_eq(profile_check_version(10 | UINT64_C(1) << 60, &fault), -ENOTSUP);
    ck_assert_ptr_nonnull(strstr(fault.text, "one-byte"));
    ck_assert_int_eq(profile_check_version(10 | UINT64_C(1) << 40, &fault), -ENOTSUP);
}
END_TEST

static struct buffer sample_file(uint32_t format)
{
    struct raw_stamp stamp = {1, 2, 3, true};
    struct profile profile = {.version = 11 | PROFILE_FLAG_IR};
    struct profile_record uniform = {.name_ref = 9, .counter_count = 1, .wave_size = 64};
    struct buffer file = {0};

    sample_add(&profile, "f", 5, 0x21);
    profile.records.items[0].value_sites[1] = 9;
    ck_assert_int_eq(profile_append(&profile, uniform, &(uint64_t){8}, &(uint64_t){3}, NULL), 0);
    ck_assert_int_eq(raw_write(&profile, format, &stamp, &file), 0);
    profile_free(&profile);
    return file;
}

START_TEST(raw_files_have_llvms_layout_and_read_back)
{
    struct buffer file = sample_file(_i);
    struct span bytes = buffer_span(&file);
    size_t header = _i == 10 ? 128 : 152, record = _i == 10 ? 64 : 72;
    struct profile profile = {0};
    struct raw_stamp stamp;

    ck_assert_uint_eq(raw_version(bytes), _i | PROFILE_FLAG_IR);
    ck_assert_uint_eq(span_uint(bytes, header, 8), hash_md5(span_of_string("f")));
    ck_assert_uint_eq(span_uint(bytes, header + record - 16, 4), 2);
    ck_assert_uint_eq(span_uint(bytes, header + 2 * record + 8, 8), 6);
    /* The value data: its size, one kind, that kind and its sites, and 16 bytes of zeros. */
    ck_assert(
        span_equal(span_skip(bytes, file.size - 32), span_of((uint32_t[8]){32, 1, 1, 9}, 32)));

    ck_assert_int_eq(raw_read(&bytes, &profile, &stamp, &fault), 0);
    ck_assert_uint_eq(bytes.size, 0);
    ck_assert(stamp.created_ns == 1 && stamp.written_ns == 2 && stamp.job == 3 && stamp.unfinished);
    ck_assert_uint_eq(profile.names.members.count, 1);
    ck_assert_int_eq(sample_count(&profile, "f"), 5);
    ck_assert_uint_eq(profile.bitmap.items[0], 0x21);
    ck_assert_uint_eq(profile.uniform.count, _i == 10 ? 0 : 3);
    if (_i == 11)
        ck_assert(profile.uniform.items[2] == 3 && profile.records.items[1].wave_size == 64);
    profile_free(&profile);
    buffer_free(&file);
}
END_TEST

START_TEST(a_raw_file_cut_anywhere_is_refused)
{
    struct buffer file = sample_file(_i);

    for (size_t size = 0; size < file.size; size++) {
        struct span part = span_of(file.data, size);
        struct profile profile = {0};

        ck_assert_int_eq(raw_read(&part, &profile, &(struct raw_stamp){0}, &fault), -EINVAL);
        profile_free(&profile);
    }
    buffer_free(&file);
}
END_TEST

static int decode_one(uint64_t pointer, uint32_t counter_count, size_t copies, uint64_t *first)
{
    struct llvm_record record = {.fields.counter_count = counter_count, .counters = pointer};
    uint64_t counters[] = {4, 5, 6};
    uint8_t records[2 * 72] = {0};
    struct sections sections = {.version = 11,
                                .records = {0x2000, span_of(records, 72 * copies)},
                                .counters = {0x1000, span_of(counters, sizeof(counters))},
                                .names = span_of("\1\0f", 3)};
    struct profile profile = {0};
    int error;

    llvm_record_encode(&record, 11, records);
    llvm_record_encode(&record, 11, records + 72);
    error = sections_decode(&sections, &profile, &fault);
    *first = error ? 0 : profile.counters.items[0];
    profile_free(&profile);
    return error;
}

START_TEST(records_must_point_into_their_section)
{
    uint64_t first;

    ck_assert(decode_one(-UINT64_C(0x1000) + 8, 2, 1, &first) == 0 && first == 5);
    ck_assert(decode_one(0x1010, 1, 1, &first) == 0 && first == 6);
    ck_assert_int_eq(decode_one(0x1010, 2, 1, &first), -EINVAL);
    ck_assert_int_eq(decode_one(0x1000, 0, 1, &first), -EINVAL);
    ck_assert_int_eq(decode_one(0x1000, UINT32_MAX, 1, &first), -EINVAL);
    ck_assert_int_eq(decode_one(0x1000, 3, 2, &first), -EINVAL);
}
END_TEST

START_TEST(units_read_back_and_refuse_to_be_cut)
{
    struct profile profile = {0}, read = {0};
    struct buffer unit = {0};
    struct span name;

    sample_add(&profile, "f", 5, 1);
    sample_add(&profile, "g", 5, 0);
    ck_assert_int_eq(unit_encode(&profile, "12345678", &unit), 0);
    ck_assert_int_eq(unit_decode(buffer_span(&unit), &read, &name, &fault), 0);
    ck_assert(span_is(name, "12345678"));
    ck_assert_int_eq(sample_count(&read, "g"), 0);
    ck_assert_uint_eq(unit_plain_size(&read), 40);
    for (size_t size = 0; size < unit.size; size++) {
        profile_free(&read);
        ck_assert_int_eq(unit_decode(span_of(unit.data, size), &read, &name, &fault), -EINVAL);
    }
    profile_free(&profile);
    buffer_free(&unit);
}
END_TEST

START_TEST(plans_sum_the_shards_and_derive_the_counters)
{
    /* Two counters, then three shards of two slots and a word of padding. */
    const uint64_t counts[] = {100, 0, 1, 0, 99, 20, 4, 99, 300, 5, 99};
    struct {
        struct gpuprof_plan plan;
        struct gpuprof_step steps[3];
    } plan = {{.plain_words = 2,
               .shard_start = 2,
               .shard_stride = 3,
               .shard_count = 3,
               .slot_count = 2,
               .value_count = 4,
               .step_count = 3},
              {{0, 2, 1}, {1, 2, 2}, {1, 3, -1}}};
    struct span plan_bytes = span_of(&plan, sizeof(plan)), all = span_of(counts, sizeof(counts));
    struct profile profile = {0};

    sample_add(&profile, "f", 0, 0);
    ck_assert_int_eq(unit_evaluate(&profile, plan_bytes, all, &fault), 0);
    ck_assert_uint_eq(profile.counters.items[0], 421);
    ck_assert_uint_eq(profile.counters.items[1], 633);
    ck_assert_int_eq(unit_evaluate(&profile, plan_bytes, span_of(counts, 80), &fault), -EINVAL);
    plan.steps[2].to = 4;
    ck_assert_int_eq(unit_evaluate(&profile, plan_bytes, all, &fault), -EINVAL);
    profile_free(&profile);
}
END_TEST

START_TEST(mappings_keep_each_entry_once)
{
    const uint32_t covmap[] = {0, 4, 0, 6, 0xabcd, 0, 0, 4, 0, 6, 0xabcd, 0};
    const uint32_t covfun[] = {1, 2, 4, 0, 0, 0, 0, 0x1234};
    struct profile profile = {0}, read = {0};
    struct buffer object = {0};

    sample_add(&profile, "f", 0, 0);
    ck_assert_int_eq(mapping_add(&profile, span_of(covmap, 48), span_of(covfun, 32), &fault), 0);
    ck_assert_int_eq(mapping_write_object(&profile, &object), 0);
    ck_assert_int_eq(mapping_read_object(buffer_span(&object), &read, &fault), 0);
    ck_assert(read.covmap.members.count == 1 && read.names.members.count == 1);
    ck_assert(span_equal(read.covfun.members.items[0], span_of(covfun, 32)));
    ck_assert_int_eq(mapping_add(&read, span_of(covmap, 19), (struct span){0}, &fault), -EINVAL);
    profile_free(&profile);
    profile_free(&read);
    buffer_free(&object);
}
END_TEST

START_TEST(names_are_found_in_plain_and_compressed_blobs)
{
    /* "a\1b", the linker's padding, then "c" as zlib packs it. */
    static const uint8_t section[] = {3,    0,    'a',  1,    'b',  0,    0,    1,    9,
                                      0x78, 0x9c, 0x4b, 0x06, 0x00, 0x00, 0x64, 0x00, 0x64};
    struct name_index index = {0};
    struct set blobs = {0};

    ck_assert_int_eq(names_split(span_of(section, sizeof(section)), &blobs, &fault), 0);
    ck_assert_int_eq(name_index_add(&index, &blobs, &fault), 0);
    ck_assert_pstr_eq(name_index_find(&index, hash_md5(span_of_string("b"))), "b");
    ck_assert_pstr_eq(name_index_find(&index, hash_md5(span_of_string("c"))), "c");
    ck_assert_ptr_null(name_index_find(&index, 1));
    ck_assert_int_eq(names_split(span_of(section, sizeof(section) - 1), &blobs, &fault), -EINVAL);
    name_index_free(&index);
    set_free(&blobs);
}
END_TEST

static const char *variable(struct span name)
{
    return span_is(name, "RANK") ? "3" : NULL;
}

static const struct {
    const char *pattern, *path; /* No path if it must be refused. */
    bool accumulate;
} patterns[] = {
    {"a.profraw", "/start/T.a.profraw", false},
    {"/x/y/a", "/x/y/T.a", false},
    {"x/", "/start/x/T.default.profraw", false},
    {"%h/%p-%q{RANK}", "/start/node/T.1234-3", false},
    {"%m", "/start/T.55_0", true},
    {"%10m", "/start/T.55_4", true},
    {"a%c%%%", "/start/T.a%", false},
    {"%t/a", NULL, false},
    {"%q{UNSET}", NULL, false},
    {"%q{RANK", NULL, false},
    {"%0m", NULL, false},
};

START_TEST(patterns_expand)
{
    struct pattern_values values = {"T", "/start", NULL, "node", 1234, 55, variable};
    struct buffer path = {0};
    bool accumulate;
    int error = pattern_expand(patterns[_i].pattern, &values, &path, &accumulate, &fault);

    ck_assert_pstr_eq(error ? NULL : buffer_string(&path), patterns[_i].path);
    ck_assert_int_eq(accumulate, patterns[_i].accumulate);
    buffer_free(&path);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, adding_sums_counts_and_joins_bitmaps);
    tcase_add_test(tests, unknown_versions_are_refused_by_name);
    tcase_add_loop_test(tests, raw_files_have_llvms_layout_and_read_back, 10, 12);
    tcase_add_loop_test(tests, a_raw_file_cut_anywhere_is_refused, 10, 12);
    tcase_add_test(tests, records_must_point_into_their_section);
    tcase_add_test(tests, units_read_back_and_refuse_to_be_cut);
    tcase_add_test(tests, plans_sum_the_shards_and_derive_the_counters);
    tcase_add_test(tests, mappings_keep_each_entry_once);
    tcase_add_test(tests, names_are_found_in_plain_and_compressed_blobs);
    tcase_add_loop_test(tests, patterns_expand, 0, COUNT_OF(patterns));
}
