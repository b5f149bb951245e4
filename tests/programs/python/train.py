import multiprocessing

from launcher import launch
from mypackage import kernels


def step():
    return launch(kernels.forward, 2, 2, 3, RELU=False)


def child_step():
    return launch(kernels.in_child, 1)


def step_in_child():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(child_step)


if __name__ == "__main__":
    print(step_in_child())
    print(step())
