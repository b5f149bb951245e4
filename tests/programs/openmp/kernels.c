/*
 * Directives that every device can run, alone and nested. A line that ends in "runs N" does so with
 * or without OpenMP; "counts N" is for loop headers and for what each thread runs.
 */
#include <stdio.h>

#define SIZE 60
#define THREADS 2
#define COMBINED_LOOP _Pragma("omp target teams distribute parallel for map(a[:SIZE])")
#define CLAMP(x)                                                                                   \
    do {                                                                                           \
        if ((x) > 50)                                                                              \
            (x) = 50;                                                                              \
    } while (0)

#pragma omp declare target
static void orphaned_loop(int *a)
{
#pragma omp for
    for (int i = 0; i < SIZE; i++) { // counts 60
        if (i < 15)                  // runs 60
            a[i] += 2;               // runs 15
    }
}

static int orphaned_simd(int *a)
{
    int sum = 0; // runs 2

#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < 12; i++) // counts 24
        sum += i < 2 ? a[i] : 1; // runs 24
    return sum;                  // runs 2
}
#pragma omp end declare target

static void combined(int *a, int offload)
{
#pragma omp target teams distribute parallel for map(a[ : SIZE]) if (target : offload)             \
    num_teams(2) thread_limit(64)
    for (int i = 0; i < SIZE; i++) { // counts 120
        if (i % 3 == 0)              // runs 120
            a[i] = 1;                // runs 40
        else
            a[i] = 2; // runs 80
        if (i > 99)   // runs 120
            a[i] = 0; // runs 0
    }
}

static long nested_in_combined(int *a)
{
    long sum = 0;
    int odd = 0;

#pragma omp target teams distribute parallel for map(a[ : SIZE], odd) reduction(+ : sum)           \
    num_teams(3) thread_limit(64)
    for (int i = 0; i < SIZE; i++) { // counts 60
        int part = 0;                // runs 60

#pragma omp simd reduction(+ : part)
        for (int j = 0; j < i % 5; j++) { // counts 120
            if (j == 3)                   // runs 120
                part += 10;               // runs 12
            else if (j > 7)               // runs 108
                part = -1;                // runs 0
            else
                part++; // runs 108
        }
        if (i % 2) { // runs 60
#pragma omp atomic
            odd++; // runs 30
        }
#pragma omp loop bind(thread)
        for (int j = 0; j < 3; j++)
            if (j && i < 10) // runs 180
                part += j;   // runs 20
#pragma omp parallel for num_threads(1) reduction(+ : part)
        for (int j = 0; j < 4; j++) { // counts 240
            if (j == i)               // runs 240
                part++;               // runs 4
        }
        sum += part; // runs 60
    }
    return sum + odd; // runs 1
}

static void collapsed(int *a)
{
#pragma omp target teams distribute parallel for simd collapse(2) map(a[ : SIZE]) num_teams(2)     \
    thread_limit(64)
    for (int i = 0; i < 6; i++) {      // counts 60
        for (int j = 0; j < 10; j++) { // counts 60
            if (j < 3)                 // runs 60
                a[10 * i + j]++;       // runs 18
            else
                a[10 * i + j]--; // runs 42
        }
    }
}

static void separate(int *a)
{
#pragma omp target map(a[ : SIZE])
#pragma omp teams num_teams(2) thread_limit(64)
#pragma omp distribute
    for (int i = 0; i < 6; i++) { // counts 6
        if (i == 4)               // runs 6
            continue;             // runs 1
#pragma omp parallel for schedule(static, 3)
        for (int j = 0; j < 10; j++) { // counts 50
            if (j > i)                 // runs 50
                a[10 * i + j] += 3;    // runs 34
        }
        a[10 * i]++; // runs 5
    }
}

static void generic_loop(int *a)
{
#pragma omp target teams loop map(a[ : SIZE]) num_teams(2) thread_limit(64)
    for (int i = 0; i < SIZE; i++) { // counts 60
        if (i >= 45)                 // runs 60
            a[i] ^= 1;               // runs 15
    }
}

static int in_a_team(int *a)
{
    int total = 0, first = 0, second = 0;

#pragma omp target parallel num_threads(THREADS) map(a[ : SIZE], total, first, second)
    {
        int own = a[0] > 999; // counts 2

#pragma omp for reduction(+ : total)
        for (int i = 0; i < SIZE; i++) { // counts 60
            if (i > 99)                  // runs 60
                total--;                 // runs 0
            else
                total++; // runs 60
        }
        orphaned_loop(a); // counts 2
#pragma omp single
        {
            if (own)     // runs 1
                first--; // runs 0
            else
                first++; // runs 1
        }
#pragma omp masked
        {
            for (int i = 0; i < 3; i++) // runs 4
                if (i == 1)             // runs 3
                    first += 2;         // runs 1
                else
                    first += 3; // runs 2
        }
#pragma omp barrier
#pragma omp sections
        {
#pragma omp section
            first += orphaned_simd(a); // runs 1
#pragma omp section
            {
                while (second < 4) // runs 5
                    second++;      // runs 4
                if (own)           // runs 1
                    second = 0;    // runs 0
            }
        }
#ifndef __NVPTX__ /* LLVM 19's runtime lacks it there. */
#pragma omp critical
#endif
        {
#pragma omp atomic
            total++;     // counts 2
            if (own)     // counts 2
                total--; // runs 0
        }
    }
    return total < SIZE ? 0 : first + second;
}

static int with_tasks(int *a)
{
    int done = 0;

#pragma omp target map(a[ : SIZE], done)
    {
        for (int i = 0; i < 4; i++) { // runs 5
#pragma omp task shared(done) firstprivate(i)
            {
                if (i == 2) { // runs 4
#pragma omp atomic
                    done += 5;      // runs 1
                } else if (i > 9) { // runs 3
                    a[i] = 0;       // runs 0
                }
            }
        }
#pragma omp taskwait
        done += orphaned_simd(a); // runs 1
    }
    return done;
}

static void statements(int *a)
{
#pragma omp target teams distribute map(a[ : SIZE]) num_teams(2) thread_limit(64)
    for (int i = 0; i < 30; i++) { // counts 30
        int left = i % 4;          // runs 30

        switch (i % 5) { // runs 30
        case 0:
            a[i]++; // runs 6
            break;  // runs 6
        case 1:
            a[i]--; // runs 6
            /* fall through */
        case 2:
            a[i] += 2; // runs 12
            break;     // runs 12
        case 9:
            a[i] = 0; // runs 0
        }
        while (left) {     // runs 45
            if (left == 2) // runs 29
                break;     // runs 14
            left--;        // runs 15
        }
        do {
            left++; // runs 46
        } while (left < 2); // runs 46
        if (i < 20)    // runs 30
            goto next; // runs 20
        a[i] += i;     // runs 10
    next:
        CLAMP(a[i]); // runs 30
        if (sizeof(int) == 1) {
            a[i] = 0; // counts 0
        }
    }
}

static void with_data(int *a, int wanted)
{
#pragma omp target data map(a[ : SIZE]) if (wanted)
    {
        for (int round = 0; round < 3; round++) { // runs 8
            COMBINED_LOOP
            for (int i = 0; i < SIZE; i++) // counts 360
                if (i < round)             // runs 360
                    a[i]++;                // runs 6
        }
        if (wanted > 1) // runs 2
            a[0] = 0;   // runs 0
    }
    if (wanted) // runs 2
        a[1]++; // runs 1
    else
        a[2]++; // runs 1
}

int main(void)
{
    int a[SIZE] = {0};
    long sum = 0;

    combined(a, 1);
    combined(a, 0);
    sum += nested_in_combined(a);
    collapsed(a);
    separate(a);
    generic_loop(a);
    sum += in_a_team(a);
    sum += with_tasks(a);
    statements(a);
    with_data(a, 1);
    with_data(a, 0);
    for (int i = 0; i < SIZE; i++) // runs 61
        sum += (long)a[i] * i;     // runs 60
    printf("%ld\n", sum);
    return 0;
}
