/* Many writers of one file, killed at random. */
#include <dirent.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "profile/store.h"
#include "tests/unit/files.h"

#define PATH "a.profraw"
#define WRITERS 64
#define ROUNDS 20
#define WRITES 3

/* Each writer counts in a function of its own, and in one that all share. */
static void name_writer(int writer, char name[static 16])
{
    snprintf(name, 16, "writer%d", writer);
}

/* Keeps the draft for a moment, so that many of the kills find a writer holding one. */
static int linger(const struct draft *draft, void *context)
{
    (void)draft, (void)context;
    return usleep(200);
}

static _Noreturn void write_counts(int writer, uint64_t started_ns, _Atomic int *finished)
{
    struct store store = {.format = 10, .run.started_ns = started_ns, .announce = linger};
    struct profile written = {0};
    char name[16];

    name_writer(writer, name);
    for (int count = 1; count <= WRITES; count++) {
        struct profile total = {0};

        sample_add(&total, name, count, 0);
        sample_add(&total, "all", count, 0);
        if (store_add(&store, PATH, &total, &written, &(struct fault){0}))
            _exit(1);
        *finished = count;
        written = total;
    }
    _exit(0);
}

static int count_files(void)
{
    DIR *folder = opendir(".");
    int count = -2;

    ck_assert_ptr_nonnull(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Gives the number of writers that were killed. */
static int run_round(_Atomic int *finished, unsigned *seed)
{
    uint64_t started_ns = clock_wall_ns();
    pid_t writers[WRITERS];
    int killed = 0, status;
    int64_t sum = 0;
    char name[16];

    for (int i = 0; i < WRITERS; i++) {
        finished[i] = 0;
        writers[i] = fork();
        ck_assert_int_ge(writers[i], 0);
        if (!writers[i])
            write_counts(i, started_ns, &finished[i]);
    }
    /* The last one lives, so that every round replaces the file of the one before. */
    for (int i = 0; i < WRITERS / 2; i++) {
        usleep(rand_r(seed) % 2000);
        kill(writers[rand_r(seed) % (WRITERS - 1)], SIGKILL);
        if (access(PATH, F_OK) == 0)
            ck_assert_int_gt(stored_count(PATH, "all"), 0);
    }
    for (int i = 0; i < WRITERS; i++) {
        ck_assert_int_eq(waitpid(writers[i], &status, 0), writers[i]);
        ck_assert(status == 0 || status == SIGKILL);
        killed += status == SIGKILL;
    }
    for (int i = 0; i < WRITERS; i++) {
        int64_t count;

        name_writer(i, name);
        count = stored_count(PATH, name);
        count = count < 0 ? 0 : count;
        /* A writer may be killed between its rename and saying so. */
        ck_assert(count == finished[i] || (finished[i] < WRITES && count == finished[i] + 1));
        sum += count;
    }
    ck_assert_int_eq(stored_count(PATH, "all"), sum);
    ck_assert_int_le(count_files(), 2);
    return killed;
}

START_TEST(no_file_is_torn_and_each_finished_write_counts_once)
{
    _Atomic int *finished = mmap(NULL, WRITERS * sizeof(*finished), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned seed = 1;
    int killed = 0;

    ck_assert_ptr_ne(finished, MAP_FAILED);
    for (int round = 0; round < ROUNDS; round++)
        killed += run_round(finished, &seed);
    printf("%d of %d writers were killed\n", killed, ROUNDS * WRITERS);
    ck_assert_int_gt(killed, 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, no_file_is_torn_and_each_finished_write_counts_once);
}
