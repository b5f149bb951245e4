// A runtime-API program around work.cu. Each letter of its argument is a step.
#include <cstdio>
#include <cstdlib>

#include "work.cu"

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "app: %s\n", cudaGetErrorName(error));
        exit(99);
    }
}

extern "C" void run_steps(const char *steps)
{
    cudaStream_t stream = nullptr;
    int value = 0;

    for (; *steps; steps++) {
        if (*steps == 'l') {
            WORK<<<1, 40, 0, stream>>>(6);
        } else if (*steps == 'w') {
            linger<<<1, 1, 0, stream>>>(300);
        } else if (*steps == 'h') {
            linger<<<1, 1, 0, stream>>>(100000);
        } else if (*steps == 'n') {
            check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        } else if (*steps == 'r') {
            check(cudaDeviceReset());
            stream = nullptr;
        } else if (*steps == 'p') {
            check(cudaDeviceSynchronize());
            check(cudaMemcpyFromSymbol(&value, sum, sizeof(value)));
            printf("sum %d\n", value);
        } else if (*steps == 'E') {
            (void)cudaSetDevice(-1);
        } else if (*steps == 'e') {
            printf("last error %d\n", cudaGetLastError());
        } else if (*steps == 'c') {
            check(cudaGetDeviceCount(&value));
        } else {
            check(cudaSetDevice(*steps - '0'));
        }
    }
}

#ifndef PLUGIN
int main(int argc, char **argv)
{
    run_steps(argc > 1 ? argv[1] : "lp");
}
#endif
