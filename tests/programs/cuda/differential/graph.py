"""A product of matrices in a graph. From Hopper on, cuBLAS launches it with clusters."""

import torch

matrix = torch.ones(512, 512, device="cuda", dtype=torch.bfloat16)
print((matrix @ matrix).float().sum().item())
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    product = (matrix @ matrix).relu()
graph.replay()
print(product.float().sum().item())
