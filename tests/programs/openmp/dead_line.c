int main(void)
{
    int a[8];

#pragma omp target teams distribute parallel for map(from : a)
    for (int i = 0; i < 8; i++) {
        a[i] = i;
        if (i > 99)
            a[i] = 0; // runs 0
    }
    return a[0];
}
