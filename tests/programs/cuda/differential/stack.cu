// Finds how deep a function can recurse within the default stack. An overflow ruins the context,
// so each try has a process. With an argument it tries that depth alone.
#include <cstdio>
#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>

#ifndef AT_BOTTOM
#define AT_BOTTOM(p, s) s
#endif

extern "C" __device__ __noinline__ unsigned walk(const unsigned *p, unsigned s, int depth)
{
    if (depth == 0)
        return AT_BOTTOM(p, s);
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

extern "C" __global__ void recurse(unsigned *p, int depth)
{
    p[1024 + threadIdx.x] = walk(p, threadIdx.x, depth);
}

static int attempt(int depth, bool print)
{
    unsigned *p, result = 0;

    cudaMalloc(&p, 8192);
    cudaMemset(p, 0, 8192);
    recurse<<<1, 32>>>(p, depth);
    if (cudaMemcpy(&result, p + 1025, sizeof(result), cudaMemcpyDeviceToHost))
        return 1;
    if (print)
        printf("%u\n", result);
    return 0;
}

int main(int count, char **words)
{
    int works = 4, fails = 36, status;

    if (count > 1)
        return attempt(atoi(words[1]), true);
    while (fails - works > 1) {
        int depth = (works + fails) / 2;

        if (!fork()) {
            close(STDERR_FILENO); // gpuprof tells of each fault.
            _exit(attempt(depth, false));
        }
        wait(&status);
        (status ? fails : works) = depth;
    }
    printf("at least %d calls deep\n", works);
    return attempt(4, true);
}
