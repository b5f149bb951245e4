/* Constructs that clang's front end miscounts. A comment gives how often its line runs. */
static int values[60];
#pragma omp declare target to(values)

static void orphaned(void)
{ // runs 1
#pragma omp simd
    for (int i = 0; i < 12; i++)
        values[i] += i < 2 ? 1 : 2;
}

int main(void)
{
#pragma omp target
    for (int i = 0; i < 10; i++) {
        values[i]++; // runs 10
    }

#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 0; i < 6; i++) {
        for (int j = 0; j < 10; j++) {
            if (j < 3)
                values[10 * i + j]++; // runs 18
            else
                values[10 * i + j]--; // runs 42
        }
    }

#pragma omp target parallel for
    for (int i = 0; i < 20; i++) {
        if (sizeof(int) == 1) {
            if (i)
                values[i] = 0; // runs 0
        }
        values[i]++; // runs 20
    }

#pragma omp target teams distribute
    for (int i = 0; i < 30; i++) {
        if (i % 3)
            continue; // runs 20
        values[i]++;  // runs 10
    }

#pragma omp target
    {
        orphaned();
    }
    return 0;
}
