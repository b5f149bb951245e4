#include "cuda/driver.h"

#include <dlfcn.h>
#include <errno.h>

#include "core/config.h"

/* Older headers lack it. */
#define TENSOR_MEMORY_LEAK ((CUresult)721)

struct cuda_driver cuda;

int cuda_open(struct fault *fault)
{
    static const char *const names[] = {CUDA_FUNCTIONS(LAZY_NAME)
                                            CUDA_OPTIONAL_FUNCTIONS(LAZY_OPTIONAL_NAME)};
    static struct lazy_library library = {
        .file = CUDA_DRIVER_FILE,
        .open_flags = RTLD_NOLOAD,
        .names = names,
        .count = sizeof(names) / sizeof(*names),
        .functions = &cuda,
    };

    return lazy_library_open(&library, fault);
}

/* These errors stay with a context for good. */
static int is_kernel_fault(CUresult result)
{
    return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
           result == CUDA_ERROR_ASSERT || result == TENSOR_MEMORY_LEAK ||
           (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

int cuda_check(CUresult result, const char *doing, struct fault *fault)
{
    const char *name = NULL;

    if (result == CUDA_SUCCESS)
        return 0;
    if (result == CUDA_ERROR_DEINITIALIZED)
        return fault_set(fault, ESHUTDOWN, "the CUDA driver had already shut down");
    if (cuda.cuGetErrorName(result, &name) != CUDA_SUCCESS || !name)
        name = "an unknown error";
    if (is_kernel_fault(result))
        return fault_set(fault, EFAULT,
                         "a kernel faulted (%s), which makes the counters unreadable%s", name,
                         config_get()->rescue ? "" : "; 'gpuprof-exec --rescue' keeps them");
    return fault_set(fault, EIO, "cannot %s: %s (%d)", doing, name, (int)result);
}

int cuda_device_architecture(int ordinal, unsigned *architecture, struct fault *fault)
{
    int major = 0, minor = 0;
    CUdevice device;
    CUresult result = cuda.cuDeviceGet(&device, ordinal);

    if (!result)
        result =
            cuda.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    if (!result)
        result =
            cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    *architecture = 10 * major + minor;
    return cuda_check(result, "ask for a device's architecture", fault);
}

int cuda_driver_version(void)
{
    int version = 0;

    cuda.cuDriverGetVersion(&version);
    return version;
}

enum primary_state cuda_primary_state(CUdevice device)
{
    unsigned flags;
    int active;

    if (cuda.cuDevicePrimaryCtxGetState(device, &flags, &active))
        return PRIMARY_UNKNOWN;
    return active ? PRIMARY_RUNNING : PRIMARY_STOPPED;
}
