#include "cuda/context_scope.h"

#include <errno.h>

static int find_global(const struct device *device, const char *symbol, struct extent *extent,
                       struct fault *fault)
{
    const struct module *module = ((struct context_scope *)device->context)->module;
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
    CUstream stream = ((struct context_scope *)device->context)->stream;
    CUresult result = cuda.cuMemcpyDtoHAsync_v2(to, from.address, from.size, stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(stream), "copy its counters",
                      fault);
}

static int clear(const struct device *device, struct extent extent, struct fault *fault)
{
    CUstream stream = ((struct context_scope *)device->context)->stream;
    CUresult result = cuda.cuMemsetD8Async(extent.address, 0, extent.size, stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(stream), "clear its counters",
                      fault);
}

struct device context_scope_device(struct context_scope *scope)
{
    return (struct device){find_global, copy_out, clear, .context = scope};
}

int context_scope_write(const struct context_scope *scope, struct extent to, const void *from,
                        struct fault *fault)
{
    CUresult result = cuda.cuMemcpyHtoDAsync_v2(to.address, from, to.size, scope->stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(scope->stream),
                      "move its counters", fault);
}

int context_scope_enter(struct context_scope *scope, struct fault *fault)
{
    CUresult result = CUDA_SUCCESS;
    unsigned flags;
    int active = 0;

    scope->handle = scope->context->handle;
    if (!scope->handle) {
        result = cuda.cuDevicePrimaryCtxGetState(scope->context->device, &flags, &active);
        if (!result && !active)
            return fault_set(fault, ENODEV, "its context ended without a call that gpuprof saw");
        if (!result)
            result = cuda.cuDevicePrimaryCtxRetain(&scope->handle, scope->context->device);
        scope->retained = !result;
        if (!result)
            scope->context->was_running = true;
    }
    if (!result)
        scope->pushed = !(result = cuda.cuCtxPushCurrent_v2(scope->handle));
    scope->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!result)
        scope->relaxed = !(result = cuda.cuThreadExchangeStreamCaptureMode(&scope->capture_mode));
    /* The default stream would wait for, and join the captures of, the program's streams. */
    if (!result)
        result = cuda.cuStreamCreate(&scope->stream, CU_STREAM_NON_BLOCKING);
    if (result)
        scope->stream = NULL;
    return cuda_check(result, "enter its context", fault);
}

/* Left undone, a push or a retain would change what the program's own calls mean: try twice. */
static void pop_context(void)
{
    CUcontext popped;

    if (cuda.cuCtxPopCurrent_v2(&popped))
        cuda.cuCtxPopCurrent_v2(&popped);
}

void context_scope_leave(struct context_scope *scope)
{
    if (scope->stream)
        cuda.cuStreamDestroy_v2(scope->stream);
    if (scope->relaxed)
        cuda.cuThreadExchangeStreamCaptureMode(&scope->capture_mode);
    if (scope->pushed)
        pop_context();
    if (scope->retained && cuda.cuDevicePrimaryCtxRelease_v2(scope->context->device))
        cuda.cuDevicePrimaryCtxRelease_v2(scope->context->device);
}

struct context *context_scope_pin_owner(CUcontext handle)
{
    struct context *created = registry_pin_context(handle);
    CUresult result;
    CUdevice device;

    if (created || !handle || cuda.cuCtxPushCurrent_v2(handle))
        return created;
    result = cuda.cuCtxGetDevice(&device);
    pop_context();
    return result ? NULL : registry_pin_primary(device);
}
