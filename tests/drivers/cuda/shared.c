/* Memory that belongs to no context, and that other processes can hold. A handle is a memfd. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/drivers/cuda/driver.h"

#define GRANULARITY ((size_t)2 << 20)
/* Out of the way of programs that close their low descriptors, as the real handles are. */
#define FIRST_HANDLE 512

static CUresult valid_if(bool valid)
{
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    *uuid = (CUuuid){{'s', 'i', 'm', (char)device}};
    return driver_leave(ENTER(NEEDS_INIT) ?: driver_check_device(device));
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *kind,
                                       CUmemAllocationGranularity_flags option)
{
    (void)option;
    *granularity = GRANULARITY;
    return driver_leave(ENTER(NEEDS_INIT) ?: driver_check_device(kind->location.id));
}

static CUresult hold(CUmemGenericAllocationHandle *handle, int fd)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_HANDLE);

    *handle = copy;
    return valid_if(copy >= 0);
}

/* It starts as garbage. */
static CUresult create(CUmemGenericAllocationHandle *handle, size_t size)
{
    int fd = memfd_create("device", MFD_CLOEXEC);
    CUresult status = valid_if(size && size % GRANULARITY == 0) ?: hold(handle, fd);
    void *bytes;

    sim_must(fd >= 0 && ftruncate(fd, (off_t)size) == 0);
    bytes = status ? MAP_FAILED : mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes != MAP_FAILED)
        munmap(memset(bytes, 0xa5, size), size);
    close(fd);
    return status;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *kind, unsigned long long flags)
{
    return driver_leave(ENTER(NEEDS_NO_CAPTURE) ?: driver_check_device(kind->location.id)
                            ?: valid_if(!flags) ?: create(handle, size));
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: valid_if(close((int)handle) == 0));
}

static CUresult export(int *fd, CUmemGenericAllocationHandle handle)
{
    *fd = fcntl((int)handle, F_DUPFD_CLOEXEC, 0);
    return valid_if(*fd >= 0);
}

CUresult cuMemExportToShareableHandle(void *fd, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    return driver_leave(ENTER(NEEDS_INIT)
                            ?: valid_if(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && !flags)
                            ?: export(fd, handle));
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *fd,
                                        CUmemAllocationHandleType type)
{
    return driver_leave(ENTER(NEEDS_INIT)
                            ?: valid_if(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
                            ?: hold(handle, (int)(intptr_t)fd));
}

static CUresult map(CUdeviceptr *address, size_t size, int flags, int fd)
{
    void *start = mmap((void *)*address, size, PROT_READ | PROT_WRITE, flags, fd, 0);

    *address = (CUdeviceptr)start;
    return valid_if(start != MAP_FAILED && size % GRANULARITY == 0);
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment,
                             CUdeviceptr wanted, unsigned long long flags)
{
    (void)alignment, (void)flags;
    *address = wanted;
    return driver_leave(ENTER(NEEDS_INIT) ?: map(address, size, MAP_PRIVATE | MAP_ANONYMOUS, -1));
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: valid_if(munmap((void *)address, size) == 0));
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: valid_if(!offset && !flags)
                            ?: map(&address, size, MAP_SHARED | MAP_FIXED, (int)handle));
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count)
{
    CUresult status =
        ENTER(NEEDS_INIT) ?: valid_if(count == 1) ?: driver_check_device(access->location.id);

    if (!status)
        sim_map((void *)address, size);
    return driver_leave(status);
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    CUresult status = ENTER(NEEDS_INIT) ?: valid_if(size);

    if (!status)
        sim_unmap((void *)address);
    return driver_leave(status);
}
