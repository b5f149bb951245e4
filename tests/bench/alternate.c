/*
 * alternate ROUNDS LIBRARY COMMAND...: runs the command without and with the library preloaded, in
 * turns, and prints the median of each one's wall time and their ratio.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/process.h"

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **words)
{
    static double times[2][10000];
    size_t rounds = count > 3 ? strtoul(words[1], NULL, 10) : 0;
    struct command command = {0};
    struct buffer ignored = {0};
    int status = !rounds || rounds > COUNT_OF(times[0]) ? 2 : 0;

    for (int i = 3; i < count; i++)
        command_add(&command, words[i]);
    for (size_t run = 0; !status && run < 2 * rounds; run++) {
        size_t with = (run + run / 2) % 2; /* Neither always goes first. */
        uint64_t start = clock_steady_ns();

        setenv("LD_PRELOAD", with ? words[2] : "", 1);
        status = command_run(&command, &ignored, &ignored);
        times[with][run / 2] = (double)(clock_steady_ns() - start) / 1e6;
    }
    for (int with = 0; !status && with < 2; with++)
        qsort(times[with], rounds, sizeof(double), ascending);
    if (status)
        fprintf(stderr, "alternate: status %d\n%s", status, buffer_string(&ignored));
    else
        printf("%.3f ms without, %.3f ms with: %.3f\n", times[0][rounds / 2], times[1][rounds / 2],
               times[1][rounds / 2] / times[0][rounds / 2]);
    command_free(&command);
    buffer_free(&ignored);
    return status != 0;
}
