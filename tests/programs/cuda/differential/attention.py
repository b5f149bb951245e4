"""Attention and a convolution, for which cuDNN compiles kernels of its own with NVRTC."""

import torch

torch.manual_seed(0)
query, key, value = torch.randn(3, 1, 2, 512, 64).half().cuda()
attended = torch.nn.functional.scaled_dot_product_attention(query, key, value)
convolved = torch.nn.functional.conv2d(attended, torch.randn(4, 2, 3, 3).half().cuda())
print(attended.float().sum().item(), convolved.float().sum().item())
