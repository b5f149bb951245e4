#include "supervise/rescue_cuda.h"

#include <errno.h>

#ifdef HAVE_CUDA
#include <cuda.h>

#include "base/loader.h"

/* clang-format off */
#define CUDA_FUNCTIONS(X) \
    X(cuInit) X(cuGetErrorName) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetUuid_v2) \
    X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuMemImportFromShareableHandle) \
    X(cuMemAddressReserve) X(cuMemMap) X(cuMemSetAccess) X(cuMemcpyDtoH_v2) X(cuMemUnmap) \
    X(cuMemAddressFree) X(cuMemRelease)
/* clang-format on */
LAZY_LIBRARY(cuda, "libcuda.so.1", CUDA_FUNCTIONS);

/* By UUID, since the process may have had a CUDA_VISIBLE_DEVICES of its own. */
static CUresult enter_device(const uint8_t *wanted, CUdevice *device)
{
    int count = 0;
    CUresult result = cuda.cuInit(0);

    if (!result)
        result = cuda.cuDeviceGetCount(&count);
    for (int ordinal = 0; !result && ordinal < count; ordinal++) {
        CUcontext context;
        CUuuid uuid;

        if ((result = cuda.cuDeviceGet(device, ordinal)) ||
            (result = cuda.cuDeviceGetUuid_v2(&uuid, *device)) ||
            memcmp(uuid.bytes, wanted, sizeof(uuid.bytes)) != 0)
            continue;
        result = cuda.cuDevicePrimaryCtxRetain(&context, *device);
        return result ? result : cuda.cuCtxSetCurrent(context);
    }
    return result ? result : CUDA_ERROR_NO_DEVICE;
}

static CUresult copy_out(CUmemGenericAllocationHandle handle, CUdevice device,
                         const struct rescue_place *place, void *to)
{
    CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr address;
    CUresult result = cuda.cuMemAddressReserve(&address, place->memory_size, 0, 0, 0);

    if (result)
        return result;
    result = cuda.cuMemMap(address, place->memory_size, 0, handle, 0);
    if (!result) {
        result = cuda.cuMemSetAccess(address, place->memory_size, &access, 1);
        if (!result)
            result = cuda.cuMemcpyDtoH_v2(to, address + place->offset, place->size);
        cuda.cuMemUnmap(address, place->memory_size);
    }
    cuda.cuMemAddressFree(address, place->memory_size);
    return result;
}

int rescue_cuda_read(int memory, const struct rescue_place *place, struct buffer *bytes,
                     struct fault *fault)
{
    void *room = buffer_extend(bytes, place->size);
    int error = room ? lazy_library_open(&cuda_library, fault) : -ENOMEM;
    CUmemGenericAllocationHandle handle;
    const char *name = NULL;
    CUdevice device = 0;
    CUresult result;

    if (error)
        return error;
    result = enter_device(place->device, &device);
    if (!result)
        result = cuda.cuMemImportFromShareableHandle(&handle, (void *)(intptr_t)memory,
                                                     CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    if (!result) {
        result = copy_out(handle, device, place, room);
        cuda.cuMemRelease(handle);
    }
    if (!result)
        return 0;
    cuda.cuGetErrorName(result, &name);
    return fault_set(fault, EIO, "the driver gave %s (%d)", name ? name : "an error", (int)result);
}
#else
int rescue_cuda_read(int memory, const struct rescue_place *place, struct buffer *bytes,
                     struct fault *fault)
{
    (void)memory, (void)place, (void)bytes;
    return fault_set(fault, ENOTSUP, "this gpuprof was built without CUDA");
}
#endif
