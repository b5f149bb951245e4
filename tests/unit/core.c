/* The core reads its settings once, so each test relies on Check's fork for a fresh process. */
#include <errno.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/draft.h"
#include "base/file.h"
#include "core/config.h"
#include "core/hook.h"
#include "core/instance.h"
#include "core/save.h"
#include "devlib/layout.h"
#include "profile/unit.h"
#include "tests/unit/files.h"

#define PATH "T.default.profraw"

/* A device that has one unit, whose function "f" has these counters. */
static uint64_t counters[2];
static struct buffer unit;
static struct survey survey;
static struct instance *instance;
static int copy_error;

static int find(const struct device *device, const char *symbol, struct extent *extent,
                struct fault *fault)
{
    (void)device, (void)fault;
    if (strcmp(symbol, GPUPROF_UNIT_PREFIX "1") == 0)
        *extent = (struct extent){(uintptr_t)unit.data, unit.size};
    else if (strcmp(symbol, GPUPROF_COUNTS_PREFIX "1") == 0)
        *extent = (struct extent){(uintptr_t)counters, sizeof(counters)};
    else
        return -ENOENT;
    return 0;
}

static int copy(const struct device *device, void *to, struct extent from, struct fault *fault)
{
    (void)device, (void)fault;
    memcpy(to, (void *)from.address, from.size);
    return copy_error;
}

static const struct device device = {.find = find, .copy = copy};

static void load(void)
{
    struct profile profile = {0};

    enter_scratch();
    clearenv();
    setenv("GPUPROF_VERBOSE", "0", 1);
    setenv("GPUPROF_STATUS", "status", 1);
    setenv("SOME_TIME", "2.25", 1);
    setenv("SOME_NONSENSE", "2 s", 1);
    config_capture();
    ck_assert_int_eq(draft_replace_file("status", (struct span){0}, DRAFT_PRIVATE), 0);
    sample_add(&profile, "f", 0, 0);
    ck_assert_int_eq(unit_encode(&profile, "", &unit), 0);
    ck_assert_int_eq(set_add(&survey.units, span_of_string("1")), 0);
    instance = instance_new("T", "the image", &survey);
    profile_free(&profile);
}

static int read_count(uint64_t count)
{
    counters[0] = count;
    return instance_read(instance, &device);
}

static void expect_status(const char *wanted)
{
    struct buffer status = {0};

    ck_assert_int_eq(file_read("status", &status), 0);
    ck_assert_msg(strstr(buffer_string(&status), wanted), "%s", buffer_string(&status));
    buffer_free(&status);
}

START_TEST(reading_and_writing_again_never_counts_twice)
{
    ck_assert_int_eq(read_count(5), 0);
    ck_assert_int_eq(read_count(5), 0);
    save_now();
    ck_assert_int_eq(stored_count(PATH, "f"), 5);
    ck_assert_int_eq(read_count(8), 0);
    instance_free(instance);
    instance = instance_new("T", "its next life", &survey);
    ck_assert_int_eq(read_count(100), 0);
    save_now();
    save_now();
    ck_assert_int_eq(stored_count(PATH, "f"), 108);
    expect_status(PATH "\n");
}
END_TEST

START_TEST(each_triple_has_its_own_file)
{
    ck_assert_int_eq(read_count(5), 0);
    instance_free(instance);
    instance = instance_new("U", "another target", &survey);
    ck_assert_int_eq(read_count(7), 0);
    save_now();
    ck_assert_int_eq(stored_count(PATH, "f"), 5);
    ck_assert_int_eq(stored_count("U.default.profraw", "f"), 7);
}
END_TEST

START_TEST(a_failed_read_keeps_the_earlier_one_and_marks_the_run)
{
    ck_assert_int_eq(read_count(5), 0);
    copy_error = -EIO;
    ck_assert_int_eq(read_count(9), -EIO);
    save_now();
    ck_assert_int_eq(stored_count(PATH, "f"), 5);
    expect_status("partial skipped the image");
}
END_TEST

START_TEST(a_failed_first_read_invents_no_zeros)
{
    copy_error = -EIO;
    ck_assert_int_eq(read_count(9), -EIO);
    save_now();
    ck_assert_int_eq(access(PATH, F_OK), -1);
}
END_TEST

START_TEST(a_child_does_not_write_its_parents_counts)
{
    int status = -1;

    ck_assert_int_eq(read_count(5), 0);
    if (fork() == 0) {
        save_now();
        _exit(0);
    }
    ck_assert(wait(&status) > 0 && status == 0);
    ck_assert_int_eq(access(PATH, F_OK), -1);
}
END_TEST

START_TEST(hooks_keep_errno_and_do_not_nest)
{
    struct hook_frame outer, inner;
    bool entered, nested;
    int after;

    errno = EDOM;
    entered = hook_enter(&outer);
    nested = hook_enter(&inner);
    errno = ERANGE;
    hook_leave(&outer);
    after = errno;
    ck_assert(entered && !nested && after == EDOM);
}
END_TEST

START_TEST(settings_are_those_at_the_start)
{
    clearenv();
    ck_assert_uint_eq(config_duration("SOME_TIME", 1), 9 * NS_PER_SECOND / 4);
    ck_assert_uint_eq(config_duration("SOME_NONSENSE", 1), 1);
    ck_assert_uint_eq(config_duration("SOME", 1), 1);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, load, leave_scratch);
    tcase_add_test(tests, reading_and_writing_again_never_counts_twice);
    tcase_add_test(tests, each_triple_has_its_own_file);
    tcase_add_test(tests, a_failed_read_keeps_the_earlier_one_and_marks_the_run);
    tcase_add_test(tests, a_failed_first_read_invents_no_zeros);
    tcase_add_test(tests, a_child_does_not_write_its_parents_counts);
    tcase_add_test(tests, hooks_keep_errno_and_do_not_nest);
    tcase_add_test(tests, settings_are_those_at_the_start);
}
