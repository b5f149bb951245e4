int main(void)
{
    int a = 0;

#pragma omp target map(a)
    {
        a = 1; // runs 1
    }
    a--;
    return a;
}
