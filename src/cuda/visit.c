#include "cuda/visit.h"

#include <errno.h>

static int find_global(const struct device *device, const char *symbol, struct extent *extent,
                       struct fault *fault)
{
    const struct module *module = ((struct visit *)device->context)->module;
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = module->context
                          ? cuda.cuModuleGetGlobal_v2(&address, &size, module->handle, symbol)
                          : cuda.cuLibraryGetGlobal(&address, &size, module->handle, symbol);

    *extent = (struct extent){address, size};
    if (result == CUDA_ERROR_NOT_FOUND)
        return -ENOENT;
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return -ENODEV;
    return cuda_check(result, "find its counters", fault);
}

static int copy_out(const struct device *device, void *to, struct extent from, struct fault *fault)
{
    CUstream stream = ((struct visit *)device->context)->stream;
    CUresult result = cuda.cuMemcpyDtoHAsync_v2(to, from.address, from.size, stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(stream), "copy its counters",
                      fault);
}

static int clear(const struct device *device, struct extent extent, struct fault *fault)
{
    CUstream stream = ((struct visit *)device->context)->stream;
    CUresult result = cuda.cuMemsetD8Async(extent.address, 0, extent.size, stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(stream), "clear its counters",
                      fault);
}

struct device visit_device(struct visit *visit)
{
    return (struct device){find_global, copy_out, clear, .context = visit};
}

int visit_write(const struct visit *visit, struct extent to, const void *from, struct fault *fault)
{
    CUresult result = cuda.cuMemcpyHtoDAsync_v2(to.address, from, to.size, visit->stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(visit->stream),
                      "move its counters", fault);
}

int visit_begin(struct visit *visit, struct fault *fault)
{
    CUresult result = CUDA_SUCCESS;
    unsigned flags;
    int active = 0;

    visit->handle = visit->context->handle;
    if (!visit->handle) {
        result = cuda.cuDevicePrimaryCtxGetState(visit->context->device, &flags, &active);
        if (!result && !active)
            return fault_set(fault, ENODEV, "its context ended without a call that gpuprof saw");
        if (!result)
            result = cuda.cuDevicePrimaryCtxRetain(&visit->handle, visit->context->device);
        visit->retained = !result;
    }
    if (!result)
        visit->pushed = !(result = cuda.cuCtxPushCurrent_v2(visit->handle));
    visit->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!result)
        visit->relaxed = !(result = cuda.cuThreadExchangeStreamCaptureMode(&visit->capture_mode));
    /* The default stream would wait for, and join the captures of, the program's streams. */
    if (!result)
        result = cuda.cuStreamCreate(&visit->stream, CU_STREAM_NON_BLOCKING);
    if (result)
        visit->stream = NULL;
    return cuda_check(result, "enter its context", fault);
}

void visit_end(struct visit *visit)
{
    CUcontext popped;

    if (visit->stream)
        cuda.cuStreamDestroy_v2(visit->stream);
    if (visit->relaxed)
        cuda.cuThreadExchangeStreamCaptureMode(&visit->capture_mode);
    /* Left undone, either would change what the program's own calls mean: try twice. */
    if (visit->pushed && cuda.cuCtxPopCurrent_v2(&popped))
        cuda.cuCtxPopCurrent_v2(&popped);
    if (visit->retained && cuda.cuDevicePrimaryCtxRelease_v2(visit->context->device))
        cuda.cuDevicePrimaryCtxRelease_v2(visit->context->device);
}
