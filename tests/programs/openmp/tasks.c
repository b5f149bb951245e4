/*
 * Directives for a host, or for the CPU device if ON_DEVICE is defined. Lines are marked as in
 * kernels.c.
 */
#include <stdio.h>
#include <stdlib.h>

#define SIZE 60
#define DEFINE_SUM(name)                                                                           \
    static int name(const int *a)                                                                  \
    {                                                                                              \
        int sum = 0;                                                                               \
        _Pragma("omp parallel for reduction(+ : sum)") for (int i = 0; i < SIZE; i++) sum += a[i]; \
        return sum;                                                                                \
    }

DEFINE_SUM(sum_of) // counts 60

static int fibonacci(int n)
{
    int a, b;

    if (n < 2)    // runs 67
        return n; // runs 34
#pragma omp task shared(a) if (n > 4)
    a = fibonacci(n - 1); // runs 33
#pragma omp task shared(b) untied
    {
        b = 0; // runs 33
#pragma omp taskyield
        b += fibonacci(n - 2); // runs 33
    }
#pragma omp taskwait
    return a + b; // runs 33
}

static int task_loops(int *a)
{
    int sum = 0;

#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp taskloop grainsize(7) reduction(+ : sum)
        for (int i = 0; i < SIZE; i++) { // counts 60
            if (i % 4)                   // runs 60
                sum += i;                // runs 45
            else
                a[i]++; // runs 15
        }
#pragma omp taskgroup
        {
#pragma omp taskloop simd collapse(2) nogroup
            for (int i = 0; i < 6; i++)      // counts 60
                for (int j = 0; j < 10; j++) // counts 60
                    if (i > j)               // runs 60
                        a[10 * i + j]++;     // runs 15
        }
        sum += fibonacci(8); // runs 1
    }
    return sum; // runs 1
}

static int schedules(int *a, int count)
{
    int last = 0, order = 0;

#pragma omp parallel for schedule(dynamic, 2) ordered lastprivate(last) num_threads(4)
    for (int i = 0;   // counts 60
         i < count;   // counts 60
         i = i + 1) { // counts 60
        last = i;     // runs 60
#pragma omp ordered
        if (i % 10 == 0)           // runs 60
            order = 2 * order + i; // runs 6
    }
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < count - SIZE; i++) // counts 0
        a[i] = 0;                          // runs 0
    return last + order;                   // runs 1
}

/* Clang emits this loop twice. */
static void vector_if(int *a, int wanted)
{
#pragma omp simd if (wanted)
    for (int i = 0; i < SIZE; i++) { // counts 180
        if (i < 5)                   // runs 180
            continue;                // runs 15
        a[i]++;                      // runs 165
    }
}

static int prefix_sums(const int *a)
{
    int sum = 0, sums[SIZE];

#pragma omp parallel for reduction(inscan, + : sum) num_threads(2)
    for (int i = 0; i < SIZE; i++) {
        sum += a[i]; // runs 60
#pragma omp scan inclusive(sum)
        sums[i] = sum; // runs 60
    }
    return sums[SIZE - 1]; // runs 1
}

/* Clang would count what follows this switch as if only one thread came to it. */
static void masked_switch(int *a)
{
#pragma omp masked
    switch (a[0] / 999) { // runs 1
    case 0:
        a[1]++; // runs 1
        break;  // runs 1
    default:
        a[1]--; // runs 0
    }
#pragma omp barrier
#pragma omp atomic
    a[2]++; // counts 3
}

static void master_only(int *a)
{
#pragma omp master
    {
        if (a[0] > 999) // runs 1
            a[3]--;     // runs 0
        else
            a[3]++; // runs 1
    }
#pragma omp atomic
    a[4]++; // counts 3
}

static int contended(void)
{
    int even = 0;

#pragma omp parallel for reduction(+ : even) num_threads(4)
    for (int i = 0; i < 400000; i++) // counts 400000
        if (i % 2 == 0)              // runs 400000
            even++;                  // runs 200000
    return even;
}

static void finish(long sum)
{
    printf("%ld\n", sum);
    exit(0);
}

int main(void)
{
    int a[SIZE] = {0};
    long sum = 0;

#ifdef ON_DEVICE
#pragma omp target map(a, sum)
#endif
    {
        sum += task_loops(a) + schedules(a, SIZE); // runs 1
        vector_if(a, 0);
        vector_if(a, 1);
        vector_if(a, 1);
        sum += prefix_sums(a) + sum_of(a) + contended();
#pragma omp parallel num_threads(3)
        {
            masked_switch(a); // counts 3
            master_only(a);   // counts 3
        }
    }
#pragma omp taskgroup
    {
        finish(sum); // runs 1
        sum = 0;     // runs 0
    }
    return 1;
}
