// Divergent and bound by latency: binary search, in a device function, under a grid-stride loop.
#include "bench.cuh"

static __device__ int find(const int *sorted, int n, int wanted)
{
    for (int low = 0, high = n; low < high;) {
        int middle = low + (high - low) / 2;

        if (sorted[middle] == wanted)
            return middle;
        if (sorted[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}

__global__ void search(const int *sorted, int n, int *places)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        places[i] = find(sorted, n, (int)(i * 2654435761U % (2U * n)));
}

int main()
{
    const int n = 1 << 23;
    std::vector<int> even(n);

    for (int i = 0; i < n; i++)
        even[i] = 2 * i;
    int *sorted = to_device(even), *places = to_device(even);

    for (int round = 0; round < 10; round++)
        search<<<4096, 256>>>(sorted, n, places);
    require(from_device(places + 1) == -1 && from_device(places + 2) == 2654435761U % n,
            "two places");
}
