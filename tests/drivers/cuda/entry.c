/* cuGetProcAddress: the newest form of a function that the caller's version knows. */
#include "tests/drivers/cuda/driver.h"

#define ENTRY(symbol, since) {#symbol, since, (void *)symbol}

/* The forms of one function stand oldest first, with the per-thread-stream one last. */
static const struct entry {
    const char *symbol;
    int since;
    void *function;
} entries[] = {
    ENTRY(cuCtxCreate_v2, 0),
    ENTRY(cuCtxCreate_v3, 11040),
#if CUDA_VERSION >= 12050
    ENTRY(cuCtxCreate_v4, 12050),
#endif
    ENTRY(cuCtxDestroy_v2, 0),
    ENTRY(cuCtxGetCurrent, 0),
    ENTRY(cuCtxGetDevice, 0),
    ENTRY(cuCtxGetDevice_v2, 13000),
    ENTRY(cuCtxPopCurrent_v2, 0),
    ENTRY(cuCtxPushCurrent_v2, 0),
    ENTRY(cuCtxRecordEvent, 12050),
    ENTRY(cuCtxSetCurrent, 0),
    ENTRY(cuCtxSynchronize, 0),
    ENTRY(cuCtxSynchronize_v2, 13000),
    ENTRY(cuDeviceGet, 0),
    ENTRY(cuDeviceGetAttribute, 0),
    ENTRY(cuDeviceGetCount, 0),
    ENTRY(cuDeviceGetName, 0),
    ENTRY(cuDevicePrimaryCtxGetState, 0),
    ENTRY(cuDevicePrimaryCtxRelease_v2, 11000),
    ENTRY(cuDevicePrimaryCtxReset_v2, 11000),
    ENTRY(cuDevicePrimaryCtxRetain, 0),
    ENTRY(cuDriverGetVersion, 0),
    ENTRY(cuEventCreate, 0),
    ENTRY(cuEventDestroy_v2, 0),
    ENTRY(cuEventQuery, 0),
    ENTRY(cuEventRecord, 0),
    ENTRY(cuEventSynchronize, 0),
    ENTRY(cuFuncGetAttribute, 0),
    ENTRY(cuGetErrorName, 0),
    ENTRY(cuGetErrorString, 0),
    ENTRY(cuGetProcAddress, 11030),
    ENTRY(cuGetProcAddress_v2, 12000),
    ENTRY(cuGraphInstantiateWithFlags, 0),
    ENTRY(cuGraphLaunch, 0),
    ENTRY(cuGreenCtxDestroy, 12040),
    ENTRY(cuInit, 0),
    ENTRY(cuKernelGetAttribute, 12000),
    ENTRY(cuKernelGetFunction, 12000),
    ENTRY(cuLaunchKernel, 0),
    ENTRY(cuLibraryGetGlobal, 12000),
    ENTRY(cuLibraryGetKernel, 12000),
    ENTRY(cuLibraryGetModule, 12000),
    ENTRY(cuLibraryLoadData, 12000),
    ENTRY(cuLibraryLoadFromFile, 12000),
    ENTRY(cuLibraryUnload, 12000),
    ENTRY(cuLinkAddData_v2, 0),
    ENTRY(cuLinkComplete, 0),
    ENTRY(cuLinkCreate_v2, 0),
    ENTRY(cuLinkDestroy, 0),
    ENTRY(cuMemAllocManaged, 0),
    ENTRY(cuMemAlloc_v2, 0),
    ENTRY(cuMemFreeHost, 0),
    ENTRY(cuMemFree_v2, 0),
    ENTRY(cuMemHostAlloc, 0),
    ENTRY(cuMemcpyDtoD_v2, 0),
    ENTRY(cuMemcpyDtoHAsync_v2, 0),
    ENTRY(cuMemcpyDtoH_v2, 0),
    ENTRY(cuMemcpyHtoDAsync_v2, 0),
    ENTRY(cuMemcpyHtoD_v2, 0),
    ENTRY(cuMemsetD8Async, 0),
    ENTRY(cuMemsetD8_v2, 0),
    ENTRY(cuModuleGetFunction, 0),
    ENTRY(cuModuleGetGlobal_v2, 0),
    ENTRY(cuModuleLoad, 0),
    ENTRY(cuModuleLoadData, 0),
    ENTRY(cuModuleLoadDataEx, 0),
    ENTRY(cuModuleLoadFatBinary, 0),
    ENTRY(cuModuleUnload, 0),
    ENTRY(cuStreamBeginCapture_v2, 10010),
    ENTRY(cuStreamBeginCapture_v2_ptsz, 10010),
    ENTRY(cuStreamCreate, 0),
    ENTRY(cuStreamDestroy_v2, 0),
    ENTRY(cuStreamEndCapture, 0),
    ENTRY(cuStreamEndCapture_ptsz, 0),
    ENTRY(cuStreamQuery, 0),
    ENTRY(cuStreamSynchronize, 0),
    ENTRY(cuThreadExchangeStreamCaptureMode, 0),
};

static CUresult find(const char *name, void **function, int version, cuuint64_t flags,
                     CUdriverProcAddressQueryResult *result)
{
    size_t length = strlen(name);

    *function = NULL;
    *result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (const struct entry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (strcspn(entry->symbol, "_") != length || strncmp(entry->symbol, name, length) != 0)
            continue;
        if (strstr(entry->symbol, "_ptsz") &&
            !(flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
            continue;
        if (entry->since <= version)
            *function = entry->function;
        *result =
            *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags)
{
    CUdriverProcAddressQueryResult result;

    return find(name, function, version, flags, &result);
}

/* This form tells of a missing function through `result` alone. */
CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *result)
{
    CUdriverProcAddressQueryResult unwanted;

    find(name, function, version, flags, result ?: &unwanted);
    return CUDA_SUCCESS;
}
