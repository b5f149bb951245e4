// Built with ptxas's -dlcm=cg, loads bypass the first cache, so block 0 sees block 1's store of 42.
// With an argument the blocks do not wait for each other, so that the stand-in driver can run them.
#include <cstdio>

extern "C" __global__ void reread(int *data, volatile int *flag, int *out, int patience)
{
    if (blockIdx.x == 0) {
        int done = 0;

        out[0] = *data;
        flag[0] = 1 + out[0];
        for (int i = 0; i < patience && !done; i++)
            done = flag[64];
        out[1] = data[done / 2]; // Element 0, but no compiler can load it before the wait.
    } else {
        for (int i = 0; i < patience && !flag[0]; i++)
            continue;
        *data = 42;
        __threadfence();
        flag[64] = 1;
    }
}

int main(int count, char **)
{
    int *device, host[2];

    cudaMalloc(&device, 16384);
    cudaMemset(device, 0, 16384);
    reread<<<2, 1>>>(device, device + 1024, device + 2048, count > 1 ? 1 : 5000000);
    if (cudaMemcpy(host, device + 2048, sizeof(host), cudaMemcpyDeviceToHost))
        return 1;
    printf("block 0 read %d\n", host[1]);
}
