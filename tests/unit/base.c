#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compress.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/set.h"
#include "tests/unit/unit.h"

START_TEST(spans_refuse_ranges_that_wrap)
{
    struct span whole = span_of_string("abcdef"), part;

    ck_assert(span_slice(whole, 6, 0, &part));
    ck_assert(!span_slice(whole, 7, 0, &part));
    ck_assert(!span_slice(whole, 2, UINT64_MAX, &part));
    ck_assert_uint_eq(span_skip(whole, 9).size, 0);
    ck_assert_uint_eq(span_uint(whole, 4, 2), 0x6665);
    ck_assert_uint_eq(span_uint(whole, 4, 4), 0);
}
END_TEST

START_TEST(md5_gives_the_digests_of_rfc_1321)
{
    const char *eighty = "1234567890123456789012345678901234567890"
                         "1234567890123456789012345678901234567890";
    const char *sixty_two = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

    ck_assert_uint_eq(hash_md5(span_of_string("")), __builtin_bswap64(0xd41d8cd98f00b204));
    ck_assert_uint_eq(hash_md5(span_of_string("abc")), __builtin_bswap64(0x900150983cd24fb0));
    ck_assert_uint_eq(hash_md5(span_of_string(sixty_two)), __builtin_bswap64(0xd174ab98d277d9f5));
    ck_assert_uint_eq(hash_md5(span_of_string(eighty)), __builtin_bswap64(0x57edf4a22be3c955));
}
END_TEST

START_TEST(sets_keep_order_and_drop_repeats)
{
    struct set set = {0};
    char name[16];

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 1000; i++) {
            snprintf(name, sizeof(name), "n%d", i);
            ck_assert_int_eq(set_add(&set, span_of_string(name)), i);
        }
    }
    ck_assert_str_eq(set_string(&set, 77), "n77");
    ck_assert_int_eq(set_find(&set, span_of_string("n1000")), -ENOENT);
    set_free(&set);
}
END_TEST

START_TEST(unreadable_memory_is_seen_without_a_fault)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct span text;

    memset(pages, 'x', page);
    ck_assert_int_eq(mprotect(pages + page, page, PROT_NONE), 0);
    ck_assert(memory_readable(pages, page));
    ck_assert(!memory_readable(pages + 1, page));
    ck_assert(!memory_readable(NULL, 1));
    ck_assert(!memory_string(pages, SIZE_MAX, &text));
    pages[page - 1] = 0;
    ck_assert(memory_string(pages, SIZE_MAX, &text));
    ck_assert_uint_eq(text.size, page - 1);
}
END_TEST

START_TEST(a_dead_pipe_raises_no_signal)
{
    int ends[2];

    signal(SIGPIPE, SIG_DFL);
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    ck_assert_int_eq(file_write_all(ends[1], span_of_string("x")), -EPIPE);
}
END_TEST

START_TEST(impossible_sizes_are_refused_before_allocating)
{
    struct buffer out = {0};
    struct fault fault;

    ck_assert_int_eq(decompress(COMPRESSION_ZSTD, span_of_string("x"), 1ULL << 40, &out, &fault),
                     -EFBIG);
    ck_assert_int_eq(decompress(COMPRESSION_LZ4, span_of_string("x"), 1 << 30, &out, &fault),
                     -EINVAL);
    ck_assert_uint_eq(out.capacity, 0);
}
END_TEST

START_TEST(commands_give_their_output_and_status)
{
    struct buffer out = {0}, err = {0};
    struct command command = {0};

    command_add_all(&command, "sh", "-c", "printf %s \"$0\"; printf e >&2; exit 3", "a 'b", NULL);
    ck_assert_int_eq(command_run(&command, &out, &err), 3);
    ck_assert_str_eq(buffer_string(&out), "a 'b");
    ck_assert_str_eq(buffer_string(&err), "e");
    command_free(&command);
    buffer_free(&out);
    buffer_free(&err);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, spans_refuse_ranges_that_wrap);
    tcase_add_test(tests, md5_gives_the_digests_of_rfc_1321);
    tcase_add_test(tests, sets_keep_order_and_drop_repeats);
    tcase_add_test(tests, unreadable_memory_is_seen_without_a_fault);
    tcase_add_test(tests, a_dead_pipe_raises_no_signal);
    tcase_add_test(tests, impossible_sizes_are_refused_before_allocating);
    tcase_add_test(tests, commands_give_their_output_and_status);
}
