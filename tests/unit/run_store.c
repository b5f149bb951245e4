#include "profile/run_store.h"
#include "base/clock.h"
#include "profile/pattern.h"
#include "profile/store.h"
#include "tests/unit/files.h"

static struct run_store new_run(void)
{
    struct run_store store = {.run.started_ns = 0};

    usleep(2000);
    store.run.started_ns = clock_wall_ns();
    buffer_append_string(&store.name, "./a.profraw");
    buffer_append_string(&store.tag, "host-1");
    return store;
}

static struct raw_stamp write_profile(const char *path, uint32_t format)
{
    struct profile profile = {.version = format};
    struct raw_stamp stamp;

    sample_add(&profile, "f", 1, 0);
    ck_assert_int_eq(store_replace(&(struct store){.format = format}, path, &profile), 0);
    ck_assert_int_eq(raw_read_stamp(path, &stamp), 0);
    ck_assert(stamp.created_ns);
    profile_free(&profile);
    return stamp;
}

static struct run_record read_record(const char *path)
{
    struct run_record record = {0};

    ck_assert_int_eq(run_record_read(path, false, &record, &(struct fault){0}), 0);
    return record;
}

START_TEST(the_names_of_one_profile_are_known)
{
    static const char *const same[] = {"T.a.profraw", "T.a.ir-v10.profraw", "T.a.n1.lan-77.profraw",
                                       "T.a.frontend-v11-flags8.profraw",
                                       "T.a.rescued-n1-77-0.profraw"};
    static const char *const others[] = {"a.profraw",       "T.ab.profraw", "T.a.old.profraw",
                                         "T.a.2.profraw",   "T.a",          "T.a.mapping.o",
                                         "T.b.a-1.profraw", ".a.profraw"};

    for (size_t i = 0; i < COUNT_OF(same); i++)
        ck_assert_msg(pattern_names_profile("a.profraw", same[i]), "%s", same[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!pattern_names_profile("a.profraw", others[i]), "%s", others[i]);
    ck_assert(pattern_names_profile("a", "T.a.n1-77") &&
              !pattern_names_profile("a", "T.a.profraw"));
}
END_TEST

START_TEST(every_earlier_profile_is_known_though_few_are_named)
{
    struct raw_stamp stamps[150], later;
    char names[COUNT_OF(stamps)][40];
    struct run_record record;
    struct run_store store;

    for (size_t i = 0; i < COUNT_OF(stamps); i++) {
        snprintf(names[i], sizeof(names[i]), "T.a.new\nline-%zu.profraw", i);
        stamps[i] = write_profile(names[i], 10 + i % 2);
    }
    store = new_run();
    ck_assert_int_eq(run_store_begin(&store), 0);
    record = read_record("a.run");
    ck_assert_uint_eq(record.facts.count, 101);
    for (size_t i = 0; i < COUNT_OF(stamps); i++) {
        ck_assert(run_record_calls_earlier(&record, names[i], &stamps[i]));
        later = write_profile(names[i], 10);
        ck_assert(!run_record_calls_earlier(&record, names[i], &later));
    }
    ck_assert(!run_record_calls_earlier(&record, "T.b.profraw", &stamps[0]));
    run_record_free(&record);
    run_store_free(&store);
}
END_TEST

START_TEST(messages_are_bounded)
{
    struct run_store store = new_run();
    struct run_record messages = {0}, record;
    char text[3000];

    memset(text, '\\', sizeof(text) - 1);
    text[sizeof(text) - 1] = 0;
    for (int i = 0; i < 400; i++) {
        text[0] = (char)('a' + i / 20);
        text[1] = (char)('a' + i % 20);
        run_record_add(&messages, &(struct fact){.kind = FACT_SKIPPED, .text = text});
    }
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(run_store_update(&store, NULL, &messages), 0);
    record = read_record("a.run");
    ck_assert_uint_eq(record.facts.count, 101);
    ck_assert_uint_eq(strlen(record.facts.items[0].text), 1000);
    ck_assert_int_eq(record.facts.items[100].kind, FACT_MORE_MESSAGES);
    run_record_free(&record);
    run_record_free(&messages);
    run_store_free(&store);
}
END_TEST

START_TEST(a_process_that_lost_the_shared_record_cancels_its_line_in_its_own)
{
    struct fact process = {.kind = FACT_UNSAVED, .pid = 1, .birth_ns = 2, .text = "host app"};
    struct run_store store = new_run();
    struct run_record record;

    ck_assert_int_eq(run_store_update(&store, &process, NULL), 0);
    store.is_own = true;
    process.kind = FACT_SAVED;
    ck_assert_int_eq(run_store_update(&store, &process, NULL), 0);
    record = read_record("a.host-1.run");
    ck_assert_uint_eq(record.facts.count, 1);
    ck_assert_int_eq(run_record_find(&record, &process)->kind, FACT_SAVED);
    run_record_free(&record);
    run_store_free(&store);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, the_names_of_one_profile_are_known);
    tcase_add_test(tests, every_earlier_profile_is_known_though_few_are_named);
    tcase_add_test(tests, messages_are_bounded);
    tcase_add_test(tests, a_process_that_lost_the_shared_record_cancels_its_line_in_its_own);
}
