import torch
import triton
import triton.language as tl


@triton.jit
def square(source, target, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(source + at, mask=at < count)
    tl.store(target + at, value * value, mask=at < count)


x = torch.arange(1000, device="cuda")
y = torch.empty_like(x)
square[(8,)](x, y, 1000, BLOCK=128)
print(y.sum().item())
