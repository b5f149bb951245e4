"""A CuPy RawKernel among CuPy's own kernels. "runs N" is as in lines.cu."""
import cupy

kernel = cupy.RawKernel(r"""
extern "C" __global__ void halve_evens(int *values, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x; // runs 128
    if (i < n && values[i] % 2 == 0)
        atomicSub(values + i, values[i] / 2); // runs 50
}
""", "halve_evens")
values = cupy.arange(100, dtype=cupy.int32)
kernel((2,), (64,), (values, cupy.int32(100)))
print(int(values.sum()))
