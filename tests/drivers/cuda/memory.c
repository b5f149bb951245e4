/* Allocations and copies. A copy stays within one allocation, and each global is one. */
#include "tests/drivers/cuda/driver.h"

struct allocation {
    struct handle handle;
    void *start;
};

static void release(void *object)
{
    sim_free(((struct allocation *)object)->start);
}

static bool starts_at(void *object, const void *start)
{
    return ((struct allocation *)object)->start == start;
}

static CUresult allocate(void *address, size_t size)
{
    struct allocation *allocation;

    if (!size)
        return CUDA_ERROR_INVALID_VALUE;
    allocation = handle_new(HANDLE_MEMORY, sizeof(*allocation), context_current(), release);
    allocation->start = sim_allocate(size);
    memset(allocation->start, 0xa5, size);
    memcpy(address, &allocation->start, sizeof(allocation->start));
    return CUDA_SUCCESS;
}

static CUresult deallocate(void *start)
{
    struct allocation *allocation;

    work_drain(context_current());
    allocation = handle_find(HANDLE_MEMORY, starts_at, start);
    if (allocation)
        handle_free(allocation);
    return allocation || !start ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: allocate(address, size));
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    (void)flags;
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: allocate(address, size));
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    (void)flags;
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: allocate(address, size));
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: deallocate((void *)address));
}

CUresult cuMemFreeHost(void *address)
{
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: deallocate(address));
}

static CUresult reach(CUdeviceptr address, size_t size, CUstream stream)
{
    CUresult status = work_wait(stream);

    return status || !size || sim_find(address, size).data ? status : CUDA_ERROR_INVALID_VALUE;
}

static CUresult copy(void *to, const void *from, CUdeviceptr device, size_t size, CUstream stream)
{
    CUresult status = reach(device, size, stream);

    if (!status)
        sim_copy(to, from, size);
    return status;
}

static CUresult fill(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
    CUresult status = reach(to, size, stream);

    for (size_t i = 0; !status && i < size; i++)
        sim_copy((void *)(to + i), &value, 1);
    return status;
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE)
                            ?: copy(to, (void *)from, from, size, NULL));
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size)
{
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE)
                            ?: copy((void *)to, from, to, size, NULL));
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: reach(from, size, NULL)
                            ?: copy((void *)to, (void *)from, to, size, NULL));
}

/* With pageable memory, the real ones wait for the stream too. */
CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: copy(to, (void *)from, from, size, stream));
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: copy((void *)to, from, to, size, stream));
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t size)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: fill(to, value, size, NULL));
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: fill(to, value, size, stream));
}
