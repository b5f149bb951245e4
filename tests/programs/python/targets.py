"""targets.py ARCHITECTURE [refuse]: compiles pipelined loops, and prints how many marks each has."""

import re
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.compiler import ASTSource


@triton.jit
def combine(a, b):
    return a * b + 1


@triton.jit
def product(a, out, depth):
    i = tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for k in tl.range(0, depth, warp_specialize=True):
        tile = tl.load(a + k * 4096 + i[:, None] * 64 + i[None, :])
        total = tl.dot(tile, tile, total)
    tl.store(out + i, tl.reduce(total, 0, combine))


@triton.jit
def reduction_in_loop(a, out, depth):
    i = tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for k in range(depth):
        tile = tl.load(a + k * 4096 + i[:, None] * 64 + i[None, :])
        total = tl.dot(tile, tile, total)
        tl.store(out + i, tl.reduce(tl.load(out + i[:, None] + i[None, :]), 0, combine))
    tl.store(out + i[:, None] * 64 + i[None, :], total)


def lower_or_refuse(backend, module, *rest, lower=CUDABackend.make_llir):
    if "refuse" in sys.argv and "gpuprof.python" in str(module):
        raise RuntimeError("PassManager::run failed")
    return lower(backend, module, *rest)


CUDABackend.make_llir = lower_or_refuse
for kernel in [reduction_in_loop] if "refuse" in sys.argv else [product, reduction_in_loop]:
    aligned = {(position,): [["tt.divisibility", 16]] for position in range(2)}
    source = ASTSource(kernel, {"a": "*fp16", "out": "*fp32", "depth": "i32"}, attrs=aligned)
    target = GPUTarget("cuda", int(sys.argv[1]), 32)
    ptx = triton.compile(source, target, {"num_stages": 2}).asm["ptx"]
    print(len(set(re.findall(r"gpuprof.python .*", ptx))))
