"""Launches a Triton kernel through the driver alone, so that it runs on the stand-in too."""

import ctypes
import os

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


def launch(kernel, programs, *numbers, **constants):
    """Gives the first of 32 integers, all 0 at the start, that the kernel has as its first argument."""
    driver = ctypes.CDLL("libcuda.so.1")
    context, module, function, memory = (ctypes.c_void_p() for _ in range(4))
    values, size = (ctypes.c_int * 32)(), ctypes.c_size_t(128)
    # Triton adds two pointers, for scratch memory.
    arguments = [memory, *map(ctypes.c_int, numbers), ctypes.c_void_p(), ctypes.c_void_p()]
    pointers = (ctypes.c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
    assert not (driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    types = ["*i32"] + ["i32"] * len(numbers) + ["constexpr"] * len(constants)
    compiled = triton.compile(
        ASTSource(kernel, dict(zip(kernel.arg_names, types)), constants),
        GPUTarget("cuda", int(os.environ["ARCHITECTURE"]), 32),
        {"num_warps": 2},
    )
    assert not (
        driver.cuCtxSetCurrent(context)
        or driver.cuModuleLoadData(ctypes.byref(module), compiled.asm["cubin"])
        or driver.cuModuleGetFunction(ctypes.byref(function), module, compiled.name.encode())
        or driver.cuMemAlloc_v2(ctypes.byref(memory), size)
        or driver.cuMemcpyHtoD_v2(memory, values, size)
        or driver.cuLaunchKernel(function, programs, 1, 1, 64, 1, 1, 0, None, pointers, None)
        or driver.cuMemcpyDtoH_v2(values, memory, size)
    )
    return values[0]
