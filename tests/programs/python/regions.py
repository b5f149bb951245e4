import gpuprof
import train

train.step()
for _ in range(2):
    with gpuprof.region():
        train.step()
    train.step()
print(gpuprof.dump())
