#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/store.h"
#include "tests/unit/files.h"

#define PATH "folder/a.profraw"

/* As a process that has counted `total`, of which it has stored `written` before. */
static int add(struct store *store, uint64_t version, uint64_t total, uint64_t written)
{
    struct profile now = {.version = version}, before = {0};
    struct fault fault = {0};
    int error;

    store->format = PROFILE_FORMAT(version);
    sample_add(&now, "f", total, 0);
    if (written)
        sample_add(&before, "f", written, 0);
    error = store_add(store, PATH, &now, &before, &fault);
    ck_assert_int_eq(sample_count(&now, "f"), total);
    profile_free(&now);
    profile_free(&before);
    return error;
}

static struct store new_run(void)
{
    usleep(2000);
    return (struct store){.run.started_ns = clock_wall_ns()};
}

START_TEST(a_run_adds_up_and_the_next_replaces_it)
{
    struct store first = new_run(), second = first, later;

    ck_assert_int_eq(add(&first, 10, 5, 0), 0);
    ck_assert_int_eq(add(&second, 10, 30, 0), 0);
    ck_assert_int_eq(add(&first, 10, 7, 5), 0);
    ck_assert_int_eq(stored_count(PATH, "f"), 37);
    later = new_run();
    ck_assert_int_eq(add(&later, 10, 100, 0), 0);
    ck_assert_int_eq(stored_count(PATH, "f"), 100);
}
END_TEST

START_TEST(later_runs_add_if_asked_to_or_of_the_same_job)
{
    struct store store = new_run();

    store.run.job = 9;
    ck_assert_int_eq(add(&store, 10, 1, 0), 0);
    store = new_run();
    store.run.job = 9;
    ck_assert_int_eq(add(&store, 10, 2, 0), 0);
    store = new_run();
    store.accumulate = true;
    ck_assert_int_eq(add(&store, 10, 4, 0), 0);
    ck_assert_int_eq(stored_count(PATH, "f"), 7);
}
END_TEST

START_TEST(a_file_that_was_removed_gets_the_whole_total_again)
{
    struct store store = new_run();

    ck_assert_int_eq(add(&store, 10, 5, 0), 0);
    ck_assert_int_eq(unlink(PATH), 0);
    ck_assert_int_eq(add(&store, 10, 7, 5), 0);
    ck_assert_int_eq(stored_count(PATH, "f"), 7);
}
END_TEST

START_TEST(another_kind_in_the_same_run_is_refused)
{
    struct store first = new_run(), second = first;

    ck_assert_int_eq(add(&first, 10, 5, 0), 0);
    ck_assert_int_eq(add(&second, 10 | PROFILE_FLAG_IR, 1, 0), -EEXIST);
    ck_assert_int_eq(add(&second, 11, 1, 0), -EEXIST);
    ck_assert_int_eq(stored_count(PATH, "f"), 5);
}
END_TEST

START_TEST(a_link_is_replaced_and_not_followed)
{
    struct store store = new_run();

    ck_assert_int_eq(file_make_parents(PATH), 0);
    ck_assert_int_eq(symlink("../victim", PATH), 0);
    ck_assert_int_eq(add(&store, 10, 5, 0), 0);
    ck_assert_int_eq(stored_count(PATH, "f"), 5);
    ck_assert_int_eq(access("victim", F_OK), -1);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, a_run_adds_up_and_the_next_replaces_it);
    tcase_add_test(tests, later_runs_add_if_asked_to_or_of_the_same_job);
    tcase_add_test(tests, a_file_that_was_removed_gets_the_whole_total_again);
    tcase_add_test(tests, another_kind_in_the_same_run_is_refused);
    tcase_add_test(tests, a_link_is_replaced_and_not_followed);
}
