"""Each "runs N" is a count of programs, without those of autotuning."""

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({}, num_warps=4), triton.Config({}, num_warps=8)], key=["n"])
@triton.jit
def tuned(x, out, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)  # runs 4
    tl.store(out + i, tl.load(x + i, mask=i < n) + 1, mask=i < n)  # runs 4


@triton.jit
def product(a, b, out, depth):
    i = tl.arange(0, 64)  # runs 1
    total = tl.zeros((64, 64), tl.float32)  # runs 1
    for k in range(0, depth, 64):  # runs 1
        left = tl.load(a + i[:, None] * depth + k + i[None, :])  # runs 8
        total += tl.dot(left, tl.load(b + (k + i[:, None]) * 64 + i[None, :]))  # runs 8
    tl.store(out + i[:, None] * 64 + i[None, :], total)  # runs 1


@triton.jit
def within_compile(x, out):
    i = tl.arange(0, 1024)  # runs 1
    tl.store(out + i, tl.load(x + i) * 3)  # runs 1


@torch.compile
def compiled(x):
    out = torch.empty_like(x)
    within_compile[(1,)](x, out)
    return out.sin() * 2


x = torch.ones(1024, device="cuda")
out = torch.empty_like(x)
tuned[(4,)](x, out, 1024)
square = torch.empty(64, 64, device="cuda")
a = torch.ones(64 * 512, device="cuda", dtype=torch.half)
product[(1,)](a, a, square, 512)
print(out.sum().item(), square.mean().item(), round(compiled(x)[0].item(), 4))
