"""Each "runs N" is the count of programs for train.py, and each "half" a test that went one way."""

import triton
import triton.language as tl


@triton.jit
def twice(v):
    return v * 2  # runs 6


@triton.jit
def forward(x, flag, rounds, RELU: tl.constexpr):
    """Not a statement."""
    size: tl.constexpr = 32  # runs 2
    at = x + tl.arange(  # runs 2
        0, size
    )
    v = tl.load(at)  # runs 2
    if RELU:  # runs 2, half
        v = tl.maximum(v, 0)  # runs 0
    else:
        v = v + 1  # runs 2
    if flag == 7:  # runs 2, half
        v = v * 3  # runs 0
    for i in range(rounds):  # runs 2
        if i == 1:  # runs 6
            v += 5  # runs 2
        v = twice(v)  # runs 6
    if tl.program_id(0) == 1:  # runs 2
        return  # runs 1
    tl.store(at, v)  # runs 1


@triton.jit
def in_child(x):
    tl.store(x, 9)  # runs 1


@triton.jit
def backward(x):
    i = tl.arange(0, 32)  # runs 0
    tl.store(x + i, 1)  # runs 0
