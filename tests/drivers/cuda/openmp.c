/* What only libomptarget asks of the driver. It refuses a driver that lacks any of its list. */
#include "tests/drivers/cuda/driver.h"

/* Its exact parameters do not matter to a function that only fails. */
#define UNSUPPORTED(name)                                                                          \
    __attribute__((visibility("default"))) CUresult unsupported_##name(void) __asm__(#name);       \
    CUresult unsupported_##name(void)                                                              \
    {                                                                                              \
        return CUDA_ERROR_NOT_SUPPORTED;                                                           \
    }

UNSUPPORTED(cuCtxEnablePeerAccess)
UNSUPPORTED(cuDeviceCanAccessPeer)
UNSUPPORTED(cuFuncSetAttribute)
UNSUPPORTED(cuLaunchHostFunc)
UNSUPPORTED(cuMemAllocAsync)
UNSUPPORTED(cuMemFreeAsync)
UNSUPPORTED(cuMemcpyDtoDAsync_v2)
UNSUPPORTED(cuMemcpyPeerAsync)
UNSUPPORTED(cuMemsetD16Async)
UNSUPPORTED(cuMemsetD2D16Async)
UNSUPPORTED(cuMemsetD2D32Async)
UNSUPPORTED(cuMemsetD2D8Async)
UNSUPPORTED(cuMemsetD32Async)
UNSUPPORTED(cuOccupancyMaxPotentialBlockSize)
UNSUPPORTED(cuStreamAddCallback)

/* libomptarget asks for the first form of these. */
#undef cuDeviceGetUuid
#undef cuEventDestroy
__attribute__((visibility("default"))) CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device);
__attribute__((visibility("default"))) CUresult cuEventDestroy(CUevent event);

CUresult cuEventDestroy(CUevent event)
{
    return cuEventDestroy_v2(event);
}

/* Not in CUDA 12.0's header. */
__attribute__((visibility("default"))) CUresult cuFuncGetParamInfo(CUfunction function,
                                                                   size_t index, size_t *offset,
                                                                   size_t *size);

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    *offset = *size = 0;
    for (size_t i = 0; i <= index; i++) {
        size_t end = *offset + *size;

        *size = sim_parameter_size(function->code, i);
        if (!*size)
            return CUDA_ERROR_INVALID_VALUE;
        *offset = align_up(end, *size);
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    (void)limit;
    *value = 1024;
    return driver_leave(ENTER(NEEDS_CONTEXT));
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    (void)limit;
    (void)value;
    return driver_leave(ENTER(NEEDS_CONTEXT));
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){{(char)device}};
    return driver_leave(ENTER(NEEDS_INIT) ?: driver_check_device(device));
}

CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags)
{
    (void)flags;
    return driver_leave(ENTER(NEEDS_INIT) ?: driver_check_device(device));
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    *bytes = (size_t)1 << 30;
    return driver_leave(ENTER(NEEDS_INIT) ?: driver_check_device(device));
}

CUresult cuMemAllocHost_v2(void **address, size_t size)
{
    return cuMemHostAlloc(address, size, 0);
}
