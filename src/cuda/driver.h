/* The CUDA driver's functions, for our own use: these never lead back into our hooks. */
#pragma once

#include <cuda.h>

#include "base/loader.h"

#define CUDA_DRIVER_FILE "libcuda.so.1"

/* Headers before CUDA 12.3 lack it. */
#define CUDA_NODE_TYPE_CONDITIONAL 13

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
    CUDA_GRAPH_FUNCTIONS(X)

/* Only --sass uses these. A driver that CUPTI can count with has all but the last two. */
#define CUDA_GRAPH_FUNCTIONS(X) \
    X(cuGraphGetNodes) X(cuGraphGetEdges) X(cuGraphClone) X(cuGraphNodeFindInClone) \
    X(cuGraphDestroy) X(cuGraphNodeGetType) X(cuGraphChildGraphNodeGetGraph) \
    X(cuGraphKernelNodeGetAttribute) X(cuGraphKernelNodeGetParams_v2) \
    X(cuGraphKernelNodeSetParams_v2) X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams) \
    X(cuGraphHostNodeGetParams) X(cuGraphEventWaitNodeGetEvent) X(cuGraphEventRecordNodeGetEvent) \
    X(cuKernelGetFunction) X(cuStreamIsCapturing) X(cuStreamWaitEvent) \
    X(cuEventRecord) X(cuEventSynchronize) X(cuLaunchKernelEx) X(cuLaunchHostFunc) \
    X(cuPointerGetAttribute) X(cuMemcpyAsync) X(cuMemcpy3DAsync_v2) X(cuMemsetD16Async) \
    X(cuMemsetD32Async) X(cuMemsetD2D8Async) X(cuMemsetD2D16Async) X(cuMemsetD2D32Async) \
    X(cuFuncGetName) X(cuGraphGetEdges_v2)
/* clang-format on */

#if CUDA_VERSION >= 13000
extern CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);
#undef cuGraphGetEdges
extern CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count);
#endif
#if CUDA_VERSION < 12030
extern CUresult cuFuncGetName(const char **name, CUfunction function);
extern CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to, void *data,
                                   size_t *count);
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
