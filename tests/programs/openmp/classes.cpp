// Directives among templates, lambdas, destructors and exceptions. Lines are marked as in
// kernels.c.
#include <cstdio>

struct Guard {
    int *count;

    ~Guard()
    {
#pragma omp atomic
        ++*count; // runs 8
    }
};

template <typename T> static T total(const T *values, int count)
{
    T sum = 0;

#pragma omp target teams distribute parallel for map(to : values[ : count]) reduction(+ : sum)
    for (int i = 0; i < count; i++) { // counts 12
        if (values[i] > 2)            // runs 12
            sum += values[i];         // runs 8
        else
            sum -= 1; // runs 4
    }
    return sum; // runs 2
}

template <typename Body> static void for_each(int count, Body body)
{
    [[omp::directive(parallel for num_threads(2))]]
    for (int i = 0; i < count; i++) // counts 10
        body(i);                    // runs 10
}

static void check(int value)
{
    if (value % 4 == 0) // runs 8
        throw value;    // runs 2
}

int main()
{
    int numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8}, guarded = 0, caught = 0, cells[10][3] = {};
    float halves[4] = {0.5F, 1.5F, 2.5F, 3.5F};
    long sum = total(numbers, 8) + static_cast<long>(total(halves, 4));

    for_each(10, [&](int i) {
#pragma omp simd
        for (int j = 0; j < 3; j++) { // counts 30
            if (i > 99)               // runs 30
                cells[i][j] = -1;     // runs 0
            else
                cells[i][j] = j; // runs 30
        }
    });

#pragma omp parallel for reduction(+ : caught, sum) num_threads(3)
    for (int value : numbers) { // counts 8
        Guard guard{&guarded};  // runs 8
        const char *text = R"x(} " { )x";
        auto twice = [](int x) {
            if (x > 1'000) // runs 6
                return 0;  // runs 0
            return 2 * x;  // runs 6
        };

        try {
            check(value);                  // runs 8
            sum += twice(value) + text[0]; // runs 6
        } catch (int) {
            caught++; // runs 2
            continue;
        }
        if (value == 1) // runs 6
            continue;   // runs 1
        sum++;          // runs 5
    }
    std::printf("%ld %d %d %d\n", sum, guarded, caught, cells[9][2]); // runs 1
}
