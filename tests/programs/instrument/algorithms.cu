// A heavy user of CUB and Thrust, for the PTX that it makes.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

struct is_odd {
    __host__ __device__ bool operator()(int value) const
    {
        return value & 1;
    }
};

int algorithms(void *room, size_t size, int *in, int *out, int n)
{
    cub::DeviceRadixSort::SortKeys(room, size, in, out, n);
    cub::DeviceHistogram::HistogramEven(room, size, in, out, 17, 0, 256, n);
    thrust::inclusive_scan(thrust::device, in, in + n, out);
    thrust::copy_if(thrust::device, in, in + n, out, is_odd());
    return thrust::reduce(thrust::device, out, out + n);
}
