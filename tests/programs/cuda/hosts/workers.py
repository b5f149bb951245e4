"""Usage: workers.py START-METHOD IMAGE [terminate]. Three workers each launch "work" once.

With "terminate" they then wait, and are ended as a pool ends its workers.
"""

import ctypes
import multiprocessing
import signal
import sys
import time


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


def launch_and_wait(path, done):
    launch(path)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    done.send(True)
    time.sleep(100)


if __name__ == "__main__":
    starter = multiprocessing.get_context(sys.argv[1])
    reports, done = starter.Pipe(duplex=False)
    terminate = len(sys.argv) > 3
    target, arguments = (launch_and_wait, [done]) if terminate else (launch, [])
    workers = [starter.Process(target=target, args=[sys.argv[2], *arguments]) for _ in range(3)]
    for worker in workers:
        worker.start()
    if terminate:
        for _ in workers:
            reports.recv()
        for worker in workers:
            worker.terminate()
    for worker in workers:
        worker.join()
    print([worker.exitcode for worker in workers])
