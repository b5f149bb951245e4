/* A recursive function whose frame the fastest counters would enlarge. */
#pragma omp declare target
__attribute__((noinline)) unsigned walk(const unsigned *p, unsigned s, int depth)
{
    if (depth == 0)
        return s;
    for (int c = 0; c < 2 + p[depth]; c++) {
        if (c == 0)
            s = walk(p, s * 3 + 1, depth - 1) * 5;
        else if (s & 4)
            s += p[s & 63];
        if (s & 1)
            s /= p[depth + 1] + 3;
    }
    return s;
}
#pragma omp end declare target

int main(int count, char **words)
{
    unsigned p[128] = {0};

    (void)words;
#pragma omp target teams ompx_bare num_teams(1) thread_limit(1) map(p)
    p[100] = walk(p, 1, count);
    return !p[100];
}
