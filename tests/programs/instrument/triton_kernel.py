"""Triton kernels among PyTorch's. "runs N" is as in lines.cu: a program has 128 threads."""
import torch
import triton
import triton.language as tl


@triton.jit
def wave(v):
    return tl.sin(v)  # runs 256


@triton.jit
def two_waves(values):
    at = values + tl.arange(0, 128)
    v = wave(tl.load(at))  # runs 128
    v = wave(v)  # runs 128
    tl.store(at, v)


@triton.jit
def double_some(values, limit, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(values + at)  # runs 1024
    if tl.program_id(0) < limit:
        tl.store(values + at, value * 2)  # runs 384


@triton.jit
def product(a, b, c, depth, SIDE: tl.constexpr):
    """On Hopper this is wgmma."""
    side = tl.arange(0, SIDE)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, depth, SIDE):
        left = tl.load(a + side[:, None] * depth + start + side[None, :])
        total += tl.dot(left, tl.load(b + (start + side[:, None]) * SIDE + side[None, :]))
    tl.store(c + side[:, None] * SIDE + side[None, :], total)  # runs 128


two_waves[(1,)](torch.ones(128, device="cuda"))
values = torch.ones(1024, device="cuda")
double_some[(8,)](values, 3, BLOCK=128, num_warps=4)
a = (torch.arange(64 * 256, device="cuda") % 7).reshape(64, 256).half()
c = torch.empty(64, 64, device="cuda")
product[(1,)](a, a.reshape(256, 64), c, 256, SIDE=64, num_warps=4)
print(values.sum().item(), torch.equal(c, a.float() @ a.reshape(256, 64).float()))
