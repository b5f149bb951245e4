"""Also launches the kernel "work" of the image that it is given, twice."""

import sys

import cupy

x = cupy.arange(1000)
work = cupy.RawModule(path=sys.argv[1]).get_function("work")
for _ in range(2):
    work((1,), (40,), (cupy.uint32(6),))
print(int((x * x % 7).sum()))
