"""Usage: workers.py START-METHOD IMAGE. Three workers each launch the kernel "work" once."""

import ctypes
import multiprocessing
import sys


def launch(path):
    driver = ctypes.CDLL("libcuda.so.1")
    context, module, function = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    rounds = ctypes.c_uint(6)
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(rounds))
    assert not driver.cuInit(0)
    assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxSetCurrent(context)
    assert not driver.cuModuleLoad(ctypes.byref(module), path.encode())
    assert not driver.cuModuleGetFunction(ctypes.byref(function), module, b"work")
    assert not driver.cuLaunchKernel(function, 1, 1, 1, 40, 1, 1, 0, None, arguments, None)
    assert not driver.cuCtxSynchronize()


if __name__ == "__main__":
    starter = multiprocessing.get_context(sys.argv[1])
    workers = [starter.Process(target=launch, args=(sys.argv[2],)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print([worker.exitcode for worker in workers])
