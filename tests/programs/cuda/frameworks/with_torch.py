import torch

torch.manual_seed(1)
x = torch.randint(0, 9, (256, 256), device="cuda").float()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = torch.relu(x - 4).cumsum(0)
graph.replay()
print((x @ x).double().sum().item(), y.double().sum().item(), x.sort().values[7, 99].item())
