/*
 * One target region of one thread, which calls `once` 10 times and `twice` 20 times. With the
 * argument "all" it runs on every device, else on the default one; with "fork", before a fork and
 * then in both processes.
 */
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* BARE is for GPUs whose device runtime is not installed. */
#ifdef BARE
#define TARGET                                                                                     \
    _Pragma("omp target teams ompx_bare num_teams(1) thread_limit(1) map(sum) device(on)")
#else
#define TARGET _Pragma("omp target map(sum) device(on)")
#endif

int once(int x);
int twice(int x);

int once(int x)
{
    return x + 1;
}

int twice(int x)
{
    return x + 2;
}

static int run(int on)
{
    int sum = 0;

    (void)on; /* Without OpenMP. */
    TARGET
    for (int i = 0; i < 10; i++) { // runs 11
        sum = once(sum);           // runs 10
        for (int j = 0; j < 2; j++)
            sum = twice(sum); // runs 20
    }
    return sum == 50 ? 0 : 1;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int failed = run(omp_get_default_device());

    if (strcmp(mode, "all") == 0) {
        for (int device = 1; device < omp_get_num_devices(); device++)
            failed |= run(device);
        printf("%d\n", omp_get_num_devices());
    } else if (strcmp(mode, "terminate") == 0) {
        raise(SIGTERM);
    } else if (strcmp(mode, "fork") == 0) {
        if (fork())
            wait(&failed);
        failed |= run(omp_get_default_device());
    }
    return failed != 0;
}
