/* A loop of 1,000 rounds, shared among teams and threads. 250 call `rare` and 750 `common`. */
#include <stdio.h>

#define ROUNDS 1000

int rare(int x);
int common(int x);

__attribute__((noinline)) int rare(int x)
{
    return -x;
}

__attribute__((noinline)) int common(int x)
{
    return 2 * x;
}

int main(void)
{
    int results[ROUNDS];
    long sum = 0;

#pragma omp target teams distribute parallel for num_teams(4) thread_limit(64) map(from : results)
    for (int i = 0; i < ROUNDS; i++) {
        if (i % 4)                  // runs 1000
            results[i] = common(i); // runs 750
        else
            results[i] = rare(i); // runs 250
    }
    for (int i = 0; i < ROUNDS; i++)
        sum += results[i];
    printf("%ld\n", sum);
    return sum != 625500;
}
