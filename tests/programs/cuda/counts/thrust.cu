// Counts from inside Thrust's kernels.
#include <algorithm>
#include <vector>

#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#endif

#include "oracle.h"

namespace subject
{

struct Scramble {
    BOTH NOINLINE unsigned operator()(unsigned value) const
    {
        for (unsigned i = value % 7; i; i--) {
            if (value & 1)
                value = value * 2654435761u + i;
            else
                value /= 2;
        }
        return value;
    }
};

} // namespace subject

int main()
{
    std::vector<unsigned> values(100003);
    unsigned total = 0;

#ifdef __CUDACC__
    thrust::device_vector<unsigned> on_device(values.size());

    thrust::sequence(on_device.begin(), on_device.end());
    thrust::transform(on_device.begin(), on_device.end(), on_device.begin(), subject::Scramble());
    thrust::sort(on_device.begin(), on_device.end());
    total = thrust::reduce(on_device.begin(), on_device.end());
    thrust::copy(on_device.begin(), on_device.end(), values.begin());
#else
    for (unsigned i = 0; i < values.size(); i++)
        total += values[i] = subject::Scramble()(i);
    std::sort(values.begin(), values.end());
#endif
    printf("%u %u %u\n", total, values[50000], values.back());
}
