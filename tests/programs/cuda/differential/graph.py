"""graph.py WAY: four products of matrices, the last three by a graph if WAY is "graph".

From Hopper on, cuBLAS launches them with clusters.
"""

import sys

import torch

matrix = torch.ones(512, 512, device="cuda", dtype=torch.bfloat16)
product = (matrix @ matrix).relu()
graph = torch.cuda.CUDAGraph()
if sys.argv[1] == "graph":
    with torch.cuda.graph(graph):
        product = (matrix @ matrix).relu()
for _ in range(3):
    if sys.argv[1] == "graph":
        graph.replay()
    else:
        product = (matrix @ matrix).relu()
    print(product.float().sum().item())
