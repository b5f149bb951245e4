#include "cuda/instrument/link_context.h"

#include <errno.h>

static bool borrow_primary(struct link_context *context, int count)
{
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUcontext primary;

        if (cuda.cuDeviceGet(&context->device, ordinal) ||
            cuda_primary_state(context->device) != PRIMARY_RUNNING ||
            cuda.cuDevicePrimaryCtxRetain(&primary, context->device))
            continue;
        context->retained = true;
        context->pushed = cuda.cuCtxPushCurrent_v2(primary) ? NULL : primary;
        return true;
    }
    return false;
}

/* A device that takes one process at a time may be meant for another, unless it is the only one. */
static int create(struct link_context *context, int count, struct fault *fault)
{
    for (int ordinal = 0; ordinal < count; ordinal++) {
        int mode = CU_COMPUTEMODE_DEFAULT;

        if (cuda.cuDeviceGet(&context->device, ordinal))
            continue;
        cuda.cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, context->device);
        if ((count == 1 || mode == CU_COMPUTEMODE_DEFAULT) &&
            !cuda.cuCtxCreate_v2(&context->pushed, 0, context->device))
            return 0;
        context->pushed = NULL;
    }
    return fault_set(fault, EBUSY,
                     "linking it needs a context, and no device is free for one; give the program "
                     "its own device with CUDA_VISIBLE_DEVICES");
}

int link_context_enter(struct link_context *context, struct fault *fault)
{
    CUdevice device;
    int count = 0, error;

    if (!cuda.cuCtxGetDevice(&device))
        return 0;
    error = cuda_check(cuda.cuDeviceGetCount(&count), "count the devices", fault);
    return error || borrow_primary(context, count) ? error : create(context, count, fault);
}

void link_context_leave(struct link_context *context)
{
    if (context->pushed)
        cuda.cuCtxPopCurrent_v2(&(CUcontext){0});
    if (context->retained)
        cuda.cuDevicePrimaryCtxRelease_v2(context->device);
    else if (context->pushed)
        cuda.cuCtxDestroy_v2(context->pushed);
    *context = (struct link_context){0};
}
