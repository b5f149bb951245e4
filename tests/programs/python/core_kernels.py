"""core_kernels.py KIND: cuda.core compiles two strings to KIND (ptx or ltoir), and links them."""

import sys

import numpy as np
from cuda.core import Device, LaunchConfig, Linker, LinkerOptions, Program, ProgramOptions, launch

HELPER = """__device__ int twice(int x) {
    return 2 * x; // runs 200
}"""
KERNEL = """__device__ int twice(int);
extern "C" __global__ void __launch_bounds__(128) add_doubles(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x; // runs 256
    if (i < n)
        out[i] = twice(i); // runs 200
    if (n > 1000)
        out[0] = n * 3; // runs 0
}"""

device = Device()
device.set_current()
stream = device.create_stream()
shared = {"arch": f"sm_{device.arch}", "link_time_optimization": sys.argv[1] == "ltoir" or None}
options = ProgramOptions(relocatable_device_code=True, **shared)
units = [Program(text, "c++", options).compile(sys.argv[1]) for text in (HELPER, KERNEL)]
linked = Linker(*units, options=LinkerOptions(**shared)).link("cubin")
memory = device.allocate(1024, stream=stream)
launch(
    stream, LaunchConfig(grid=2, block=128), linked.get_kernel("add_doubles"), memory, np.int32(200)
)
stream.sync()
