/* The calls that only forward to the driver. */
#include "tests/drivers/cuda/runtime/runtime.h"

#define FORWARD(call) runtime_leave(runtime_enter() ?: runtime_driver.call)

static _Thread_local cudaError_t last_error;
static _Thread_local struct configuration {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
} configuration;

cudaError_t runtime_leave(CUresult status)
{
    if (status && status != CUDA_ERROR_NOT_READY)
        last_error = (cudaError_t)status;
    return (cudaError_t)status;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;

    last_error = cudaSuccess;
    return error;
}

const char *cudaGetErrorName(cudaError_t error)
{
    const char *name = NULL;

    if (runtime_driver.cuGetErrorName)
        runtime_driver.cuGetErrorName((CUresult)error, &name);
    return name ?: "an unknown error";
}

const char *cudaGetErrorString(cudaError_t error)
{
    return cudaGetErrorName(error);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    configuration = (struct configuration){grid, block, shared, stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void *stream)
{
    *grid = configuration.grid;
    *block = configuration.block;
    *shared = configuration.shared;
    *(cudaStream_t *)stream = configuration.stream;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream)
{
    CUkernel kernel = NULL;
    CUresult status = runtime_enter() ?: runtime_find_kernel(stub, &kernel);

    if (!status)
        status = runtime_driver.cuLaunchKernel((CUfunction)kernel, grid.x, grid.y, grid.z, block.x,
                                               block.y, block.z, shared, stream, arguments, NULL);
    return runtime_leave(status);
}

cudaError_t __cudaGetKernel(const void **kernel, const void *stub)
{
    *kernel = stub;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return runtime_leave(runtime_start() ?: runtime_driver.cuDeviceGetCount(count));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return FORWARD(cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return FORWARD(cuCtxSynchronize());
}

cudaError_t cudaMalloc(void **address, size_t size)
{
    return FORWARD(cuMemAlloc((CUdeviceptr *)address, size));
}

cudaError_t cudaMallocManaged(void **address, size_t size, unsigned flags)
{
    return FORWARD(cuMemAllocManaged((CUdeviceptr *)address, size, flags));
}

cudaError_t cudaHostAlloc(void **address, size_t size, unsigned flags)
{
    return FORWARD(cuMemHostAlloc(address, size, flags));
}

cudaError_t cudaMallocHost(void **address, size_t size)
{
    return cudaHostAlloc(address, size, 0);
}

cudaError_t cudaFree(void *address)
{
    return FORWARD(cuMemFree((CUdeviceptr)address));
}

cudaError_t cudaFreeHost(void *address)
{
    return FORWARD(cuMemFreeHost(address));
}

cudaError_t cudaMemset(void *address, int value, size_t size)
{
    return FORWARD(cuMemsetD8((CUdeviceptr)address, value, size));
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return FORWARD(cuMemcpyHtoD((CUdeviceptr)to, from, size));
    case cudaMemcpyDeviceToHost:
        return FORWARD(cuMemcpyDtoH(to, (CUdeviceptr)from, size));
    case cudaMemcpyDeviceToDevice:
        return FORWARD(cuMemcpyDtoD((CUdeviceptr)to, (CUdeviceptr)from, size));
    default:
        return runtime_leave(CUDA_ERROR_NOT_SUPPORTED);
    }
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    return runtime_leave(runtime_enter() ?: runtime_find_variable(symbol, (CUdeviceptr *)address));
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind)
{
    void *address = NULL;

    return cudaGetSymbolAddress(&address, symbol)
               ?: cudaMemcpy((char *)address + offset, from, size, kind);
}

cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    void *address = NULL;

    return cudaGetSymbolAddress(&address, symbol)
               ?: cudaMemcpy(to, (char *)address + offset, size, kind);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return FORWARD(cuStreamCreate(stream, flags));
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, 0);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return FORWARD(cuStreamDestroy(stream));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return FORWARD(cuStreamQuery(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return FORWARD(cuStreamSynchronize(stream));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return FORWARD(cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return FORWARD(cuStreamEndCapture(stream, graph));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags)
{
    return FORWARD(cuGraphInstantiateWithFlags(executable, graph, flags));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream)
{
    return FORWARD(cuGraphLaunch(executable, stream));
}
