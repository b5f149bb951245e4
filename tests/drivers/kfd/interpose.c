/* The libc and libdrm calls through which ROCr reaches the driver. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/span.h"
#include "tests/drivers/kfd/kfd.h"

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define SYSFS_TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("kfd stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(99);
}

/* There is no DMA engine, so ROCr must copy with kernels. */
__attribute__((constructor)) static void start(void)
{
    setenv("HSA_ENABLE_SDMA", "0", 1);
}

static const char *redirect(const char *path, char moved[PATH_MAX])
{
    const char *topology = getenv("KFD_TOPOLOGY");

    if (!topology || !span_starts_with(span_of_string(path), SYSFS_TOPOLOGY))
        return path;
    snprintf(moved, PATH_MAX, "%s%s", topology, path + strlen(SYSFS_TOPOLOGY));
    return moved;
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    char moved[PATH_MAX];

    return NEXT(fopen)(redirect(path, moved), mode);
}

EXPORT DIR *opendir(const char *path)
{
    char moved[PATH_MAX];

    return NEXT(opendir)(redirect(path, moved));
}

EXPORT int open(const char *path, int flags, ...)
{
    va_list arguments;
    mode_t mode = 0;

    if (strcmp(path, "/dev/kfd") == 0 || span_starts_with(span_of_string(path), "/dev/dri/renderD"))
        return driver_open();
    va_start(arguments, flags);
    if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)
        mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return openat(AT_FDCWD, path, flags, mode);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    void *argument;
    int error;

    va_start(arguments, request);
    argument = va_arg(arguments, void *);
    va_end(arguments);
    if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE || !driver_owns(fd))
        return (int)syscall(SYS_ioctl, fd, request, argument);
    error = driver_ioctl(request, argument);
    if (!error)
        return 0;
    errno = -error;
    return -1;
}

/* The first words of libdrm's amdgpu_gpu_info. */
struct gpu_info {
    uint32_t asic, revision, external_revision, family;
    uint32_t unused[8];
    uint32_t counter_khz;
};

EXPORT int drmOpenRender(int minor);
EXPORT int drmClose(int fd);
EXPORT int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, void **device);
EXPORT int amdgpu_device_deinitialize(void *device);
EXPORT int amdgpu_device_get_fd(void *device);
EXPORT const char *amdgpu_get_marketing_name(void *device);
EXPORT int amdgpu_query_gpu_info(void *device, struct gpu_info *info);

int drmOpenRender(int minor)
{
    (void)minor;
    return driver_open();
}

int drmClose(int fd)
{
    return close(fd);
}

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, void **device)
{
    *major = 3;
    *minor = 57;
    *device = (void *)(intptr_t)fd;
    return 0;
}

int amdgpu_device_deinitialize(void *device)
{
    (void)device;
    return 0;
}

int amdgpu_device_get_fd(void *device)
{
    (void)device;
    return driver_open();
}

const char *amdgpu_get_marketing_name(void *device)
{
    (void)device;
    return "Simulated GPU";
}

int amdgpu_query_gpu_info(void *device, struct gpu_info *info)
{
    (void)device;
    *info = (struct gpu_info){.family = 141, .counter_khz = 100000};
    return 0;
}
