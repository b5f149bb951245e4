/* The CUDA driver's functions, for our own use: these never lead back into our hooks. */
#pragma once

#include <cuda.h>

#include "base/loader.h"

#define CUDA_DRIVER_FILE "libcuda.so.1"

/* clang-format off */
#define CUDA_FUNCTIONS(X) \
    X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetAttribute) \
    X(cuDevicePrimaryCtxGetState) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease_v2) \
    X(cuCtxGetCurrent) X(cuCtxGetDevice) X(cuCtxPushCurrent_v2) X(cuCtxPopCurrent_v2) \
    X(cuCtxSynchronize) X(cuEventCreate) X(cuEventQuery) X(cuEventDestroy_v2) X(cuStreamCreate) \
    X(cuStreamSynchronize) X(cuStreamDestroy_v2) X(cuThreadExchangeStreamCaptureMode) \
    X(cuMemcpyDtoHAsync_v2) X(cuMemsetD8Async) X(cuModuleGetGlobal_v2) X(cuModuleLoadDataEx) \
    X(cuMemcpyHtoDAsync_v2) X(cuMemGetAllocationGranularity) X(cuMemCreate) X(cuMemRelease) \
    X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess) \
    X(cuMemExportToShareableHandle) X(cuStreamGetCtx) X(cuDriverGetVersion) X(cuModuleUnload) \
    X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuCtxCreate_v2) X(cuCtxDestroy_v2)

/* NULL on drivers that are older than these. */
#define CUDA_OPTIONAL_FUNCTIONS(X) \
    X(cuLibraryGetGlobal) X(cuLibraryLoadData) X(cuLibraryUnload) X(cuLibraryGetKernel) \
    X(cuKernelGetAttribute) X(cuLinkCreate_v2) X(cuLinkAddData_v2) X(cuLinkComplete) \
    X(cuLinkDestroy) X(cuCtxRecordEvent) X(cuDeviceGetUuid_v2) X(cuCtxFromGreenCtx) \
    X(cuGraphGetNodes) X(cuGraphNodeGetType) X(cuGraphChildGraphNodeGetGraph) \
    X(cuGraphKernelNodeGetAttribute)
/* clang-format on */

#if CUDA_VERSION >= 13000
extern CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);
#endif
#if CUDA_VERSION < 12040
typedef struct CUgreenCtx_st *CUgreenCtx;
extern CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green);
#endif
#if CUDA_VERSION < 12050
extern CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
#endif

extern struct cuda_driver {
    CUDA_FUNCTIONS(LAZY_POINTER)
    CUDA_OPTIONAL_FUNCTIONS(LAZY_POINTER)
} cuda;

/* Fills in `cuda` from the driver that the program has loaded. Never loads one. */
int cuda_open(struct fault *fault);

/* 0 for CUDA_SUCCESS, else a negative errno as core/device.h has them. `doing`: "copy counters". */
int cuda_check(CUresult result, const char *doing, struct fault *fault);

/* 90 for compute capability 9.0. */
int cuda_device_architecture(int ordinal, unsigned *architecture, struct fault *fault);

/* 12060 for a driver of CUDA 12.6. */
int cuda_driver_version(void);

enum primary_state {
    PRIMARY_UNKNOWN, /* The driver gave an error. */
    PRIMARY_STOPPED,
    PRIMARY_RUNNING,
};

/* Of a device's primary context. */
enum primary_state cuda_primary_state(CUdevice device);
