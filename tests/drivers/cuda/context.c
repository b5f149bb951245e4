/* Contexts, primary and created. */
#include "tests/drivers/cuda/tool.h"

static _Thread_local struct {
    CUcontext items[64];
    size_t count;
} stack;

CUcontext context_current(void)
{
    return stack.count ? stack.items[stack.count - 1] : NULL;
}

CUresult context_check(CUcontext context)
{
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!handle_is(context, HANDLE_CONTEXT) || !context->active)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    return context->fault;
}

static CUresult check_handle(CUcontext context)
{
    return handle_is(context, HANDLE_CONTEXT) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult push(CUcontext context)
{
    sim_must(stack.count < COUNT_OF(stack.items));
    stack.items[stack.count++] = context;
    return CUDA_SUCCESS;
}

static void activate(CUcontext context)
{
    bool was_active = context->active;

    context->active = true;
    if (!was_active)
        tool_notify((struct tool_event){TOOL_CONTEXT_CREATED, .context = context});
}

static void deactivate(CUcontext context)
{
    if (context->active)
        tool_notify((struct tool_event){TOOL_CONTEXT_ENDING, .context = context});
    work_drain(context);
    handle_free_owned(context);
    context->active = false;
    context->fault = CUDA_SUCCESS;
}

static CUresult create(CUcontext *created, CUdevice device)
{
    CUresult status = driver_check_device(device);

    if (status)
        return status;
    *created = handle_new(HANDLE_CONTEXT, sizeof(**created), NULL, NULL);
    (*created)->device = device;
    activate(*created);
    return push(*created);
}

CUresult cuCtxCreate_v2(CUcontext *created, unsigned flags, CUdevice device)
{
    (void)flags;
    return driver_leave(ENTER(NEEDS_INIT) ?: create(created, device));
}

CUresult cuCtxCreate_v3(CUcontext *created, CUexecAffinityParam *affinity, int count,
                        unsigned flags, CUdevice device)
{
    (void)affinity, (void)count, (void)flags;
    return driver_leave(ENTER(NEEDS_INIT) ?: create(created, device));
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext *created, CUctxCreateParams *options, unsigned flags,
                        CUdevice device)
{
    (void)options, (void)flags;
    return driver_leave(ENTER(NEEDS_INIT) ?: create(created, device));
}
#endif

CUresult cuCtxDestroy_v2(CUcontext context)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check_handle(context);

    if (!status && context->primary)
        status = CUDA_ERROR_INVALID_CONTEXT;
    if (!status) {
        stack.count -= context_current() == context;
        deactivate(context);
        handle_free(context);
    }
    return driver_leave(status);
}

CUresult cuCtxAttach(CUcontext *context, unsigned flags)
{
    CUresult status = ENTER(NEEDS_CONTEXT);
    CUcontext current = context_current();

    (void)flags;
    if (!status && current) {
        current->retained++;
        *context = current;
    }
    return driver_leave(status);
}

CUresult cuCtxDetach(CUcontext context)
{
    CUresult status = ENTER(NEEDS_CONTEXT) ?: check_handle(context);
    bool last = !status && context->retained-- == 0;

    return driver_leave(status) ?: (last ? cuCtxDestroy_v2(context) : CUDA_SUCCESS);
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    CUresult status = ENTER(NEEDS_INIT);

    if (!status)
        *context = context_current();
    return driver_leave(status);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    CUresult status = ENTER(NEEDS_INIT) ?: (context ? check_handle(context) : CUDA_SUCCESS);

    if (!status)
        stack.count -= stack.count > 0;
    if (!status && context)
        push(context);
    return driver_leave(status);
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: check_handle(context) ?: push(context));
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    CUresult status = ENTER(NEEDS_INIT);

    if (!status && !stack.count)
        status = CUDA_ERROR_INVALID_CONTEXT;
    if (!status && context)
        *context = context_current();
    if (!status)
        stack.count--;
    return driver_leave(status);
}

static CUresult get_device(CUdevice *device, CUcontext context)
{
    CUresult status = context_check(context);

    if (status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return status;
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: get_device(device, context_current()));
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: get_device(device, context ?: context_current()));
}

CUresult cuCtxSynchronize(void)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: work_synchronize(context_current()));
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    context = context ?: context_current();
    return driver_leave(ENTER(NEEDS_INIT) ?: context_check(context) ?: work_synchronize(context));
}

static bool is_primary_of(void *object, const void *device)
{
    CUcontext context = object;

    return context->primary && context->device == *(const CUdevice *)device;
}

/* A primary context keeps its handle through release and reset. */
static CUcontext primary(CUdevice device)
{
    CUcontext context = handle_find(HANDLE_CONTEXT, is_primary_of, &device);

    if (!context) {
        context = handle_new(HANDLE_CONTEXT, sizeof(*context), NULL, NULL);
        context->primary = true;
        context->device = device;
    }
    return context;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    CUresult status = ENTER(NEEDS_INIT) ?: driver_check_device(device);

    if (!status) {
        *context = primary(device);
        (*context)->retained++;
        activate(*context);
    }
    return driver_leave(status);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    CUresult status = ENTER(NEEDS_INIT) ?: driver_check_device(device);

    if (!status && !primary(device)->retained)
        status = CUDA_ERROR_INVALID_CONTEXT;
    if (!status && --primary(device)->retained == 0)
        deactivate(primary(device));
    return driver_leave(status);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    CUresult status = ENTER(NEEDS_INIT) ?: driver_check_device(device);

    if (!status)
        deactivate(primary(device));
    return driver_leave(status);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    CUresult status = ENTER(NEEDS_INIT) ?: driver_check_device(device);

    if (!status) {
        *flags = 0;
        *active = primary(device)->active;
    }
    return driver_leave(status);
}

/* A green context is all of its device here, and so differs from the primary one only in its life.
 */
struct CUgreenCtx_st {
    struct handle handle;
    CUcontext primary;
};

CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc resources, CUdevice device,
                          unsigned flags)
{
    CUcontext retained = NULL;
    CUresult status = cuDevicePrimaryCtxRetain(&retained, device);

    (void)resources, (void)flags;
    if (status)
        return status;
    status = ENTER(NEEDS_INIT);
    *green = handle_new(HANDLE_GREEN, sizeof(**green), NULL, NULL);
    (*green)->primary = retained;
    return driver_leave(status);
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green)
{
    CUresult status = ENTER(NEEDS_INIT);

    if (!status && !handle_is(green, HANDLE_GREEN))
        status = CUDA_ERROR_INVALID_CONTEXT;
    if (!status)
        *context = green->primary;
    return driver_leave(status);
}

CUresult cuGreenCtxDestroy(CUgreenCtx green)
{
    CUresult status = ENTER(NEEDS_INIT);
    CUdevice device = green->primary->device;

    handle_free(green);
    return driver_leave(status) ?: cuDevicePrimaryCtxRelease_v2(device);
}
