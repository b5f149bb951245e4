// collatz.cu for OpenMP offload, whose CPU device needs no GPU.
#include <cstdio>

int count_steps(unsigned long n)
{
    int steps = 0;
    while (n != 1) {
        if (n == 0)
            return -1;
        if (n % 2 == 0)
            n /= 2;
        else
            n = 3 * n + 1;
        steps++;
    }
    return steps;
}

int main()
{
    const int limit = 10000;
    int steps[limit], best = 0;

#pragma omp target teams distribute parallel for map(from : steps)
    for (int i = 0; i < limit; i++)
        steps[i] = count_steps(i + 1);

    for (int i = 0; i < limit; i++)
        best = steps[i] > steps[best] ? i : best;
    printf("%d takes %d steps\n", best + 1, steps[best]);
}
