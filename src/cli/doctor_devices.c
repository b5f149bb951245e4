#include "cli/doctor_devices.h"

#include <stdint.h>
#include <unistd.h>

#include "base/loader.h"
#include "cli/doctor_say.h"

#define CUDA_CAPABILITY_MAJOR 75
#define CUDA_CAPABILITY_MINOR 76
#define OLDEST_CUDA 12000
#define OLDEST_CAPABILITY 75

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);

#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuInit)                                                                                      \
    X(cuDriverGetVersion)                                                                          \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute)
LAZY_LIBRARY(cuda, "libcuda.so.1", CUDA_FUNCTIONS);

#define HSA_AGENT_NAME 0
#define HSA_AGENT_DEVICE_TYPE 17
#define HSA_GPU 1

int hsa_init(void);
int hsa_iterate_agents(int (*visit)(uint64_t agent, void *context), void *context);
int hsa_agent_get_info(uint64_t agent, int attribute, void *value);

#define HSA_FUNCTIONS(X) X(hsa_init) X(hsa_iterate_agents) X(hsa_agent_get_info)
LAZY_LIBRARY(hsa, "libhsa-runtime64.so.1", HSA_FUNCTIONS);

static void describe_nvidia(int ordinal)
{
    int device = 0, major = 0, minor = 0;
    char name[256] = "";

    cuda.cuDeviceGet(&device, ordinal);
    cuda.cuDeviceGetName(name, sizeof(name) - 1, device);
    cuda.cuDeviceGetAttribute(&major, CUDA_CAPABILITY_MAJOR, device);
    cuda.cuDeviceGetAttribute(&minor, CUDA_CAPABILITY_MINOR, device);
    if (major * 10 + minor >= OLDEST_CAPABILITY)
        doctor_say(VERDICT_OK, NULL, "NVIDIA GPU %d: %s, sm_%d%d", ordinal, name, major, minor);
    else
        doctor_say(VERDICT_PROBLEM, "use a GPU of sm_75 or later", "NVIDIA GPU %d: %s, sm_%d%d",
                   ordinal, name, major, minor);
}

void doctor_check_nvidia(void)
{
    struct fault fault = {0};
    int version = 0, count = 0, status;

    if (lazy_library_open(&cuda_library, &fault)) {
        doctor_say(VERDICT_ABSENT,
                   "for an NVIDIA GPU, install its driver; in a container, pass the GPU in",
                   "NVIDIA driver: libcuda.so.1 cannot be loaded");
        return;
    }
    cuda.cuDriverGetVersion(&version);
    doctor_say(version >= OLDEST_CUDA ? VERDICT_OK : VERDICT_PROBLEM,
               version >= OLDEST_CUDA ? NULL : "install a driver for CUDA 12.0 or later",
               "NVIDIA driver: CUDA %d.%d", version / 1000, version % 1000 / 10);
    status = cuda.cuInit(0);
    if (status || cuda.cuDeviceGetCount(&count) || !count)
        doctor_say(VERDICT_ABSENT, "see what nvidia-smi says, and check CUDA_VISIBLE_DEVICES",
                   "NVIDIA GPU: none found (the driver's status is %d)", status);
    for (int i = 0; i < count; i++)
        describe_nvidia(i);
#ifndef HAVE_CUDA
    if (count)
        doctor_say(VERDICT_PROBLEM,
                   "configure gpuprof with --with-cuda=PREFIX and install it again",
                   "there is an NVIDIA GPU, but no CUDA back end");
#endif
}

static int describe_amd(uint64_t agent, void *context)
{
    int type = 0, *count = context;
    char name[65] = "";

    if (!hsa.hsa_agent_get_info(agent, HSA_AGENT_DEVICE_TYPE, &type) && type == HSA_GPU) {
        hsa.hsa_agent_get_info(agent, HSA_AGENT_NAME, name);
        doctor_say(VERDICT_OK, NULL, "AMD GPU %d: %s", (*count)++, name);
    }
    return 0;
}

void doctor_check_amd(void)
{
    struct fault fault = {0};
    int count = 0;

    if (lazy_library_open(&hsa_library, &fault)) {
        doctor_say(VERDICT_ABSENT,
                   "for an AMD GPU, install ROCm and put its lib on LD_LIBRARY_PATH",
                   "AMD runtime: libhsa-runtime64.so.1 cannot be loaded");
        return;
    }
    doctor_say(VERDICT_OK, NULL, "AMD runtime: libhsa-runtime64.so.1");
    if (!hsa.hsa_init())
        hsa.hsa_iterate_agents(describe_amd, &count);
    if (!count && access("/dev/kfd", F_OK) == 0 && access("/dev/kfd", R_OK | W_OK) < 0)
        doctor_say(VERDICT_PROBLEM, "join the group that owns it, usually render",
                   "AMD GPU: no permission to use /dev/kfd");
    else if (!count)
        doctor_say(VERDICT_ABSENT,
                   "for an AMD GPU, load the amdgpu driver; in a container, pass /dev/kfd in",
                   "AMD GPU: none found");
#ifndef HAVE_HSA
    if (count)
        doctor_say(VERDICT_PROBLEM, "configure gpuprof with --with-hsa=PREFIX and install it again",
                   "there is an AMD GPU, but no HSA back end");
#endif
}
