struct vector {
    int size, *items;
};

#pragma omp declare mapper(struct vector v) map(v, v.items[0 : v.size])

int main(void)
{
    int items[4] = {0};
    struct vector v = {4, items}; // runs 1

#pragma omp target map(v)
    for (int i = 0; i < v.size; i++)
        v.items[i] = i;  // runs 4
    return items[3] - 3; // runs 1
}
