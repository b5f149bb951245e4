// A runtime-API program that uses gpuprof.h and can end badly. Each letter of its argument is a
// step.
#include <csignal>
#include <cstdio>
#include <unistd.h>

#include <gpuprof.h>

#include "work.cu"

extern "C" __global__ void decide(int a, int b)
{
    if (a && b)
        sum = 0;
}

int main(int, char **argv)
{
    for (const char *step = argv[1]; *step; step++) {
        if (*step == 'l')
            work<<<1, 40>>>(6);
        else if (*step >= '0' && *step <= '3')
            decide<<<1, 1>>>(*step & 2, *step & 1);
        else if (*step == 'f')
            crash<<<1, 1>>>(16);
        else if (*step == 's')
            printf("sync %d\n", cudaDeviceSynchronize());
        else if (*step == 'r')
            cudaDeviceReset();
        else if (*step == '[')
            printf("reset %d\n", gpuprof_reset());
        else if (*step == ']')
            printf("dump %d\n", gpuprof_dump());
        else if (*step == 'w')
            pause();
        else if (*step == 'k')
            raise(SIGKILL);
        fflush(stdout);
    }
}
