/* Start, death, tracing and planted failures. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/drivers/cuda/tool.h"

struct settings settings;
atomic_bool driver_dead;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static _Atomic pid_t started_in;
static char trace_path[4096], failing_calls[4096];
static int64_t calls_until_failure;

static _Thread_local struct {
    const char *name;
    const void *caller;
    bool locked;
} call;

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);

    return text && *text ? strtoull(text, NULL, 0) : otherwise;
}

__attribute__((constructor)) static void read_settings(void)
{
    const char *trace = getenv("STANDIN_TRACE"), *calls = getenv("STANDIN_FAIL_CALLS");

    settings = (struct settings){
        .devices = (int)number_from("STANDIN_DEVICES", 1),
        .architecture = (int)number_from("STANDIN_SM", 90),
        .seed = number_from("STANDIN_SEED", 0),
        .delay_ms = number_from("STANDIN_DELAY_MS", 0),
        .hang = number_from("STANDIN_HANG", 0),
    };
    calls_until_failure = (int64_t)number_from("STANDIN_FAIL_AT", 0);
    snprintf(trace_path, sizeof(trace_path), "%s", trace ? trace : "");
    if (calls)
        snprintf(failing_calls, sizeof(failing_calls), " %s ", calls);
}

void driver_lock(void)
{
    pthread_mutex_lock(&lock);
}

void driver_unlock(void)
{
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

void driver_wait(void)
{
    pthread_cond_wait(&changed, &lock);
}

static bool must_fail(const char *name)
{
    char word[80];

    if (!calls_until_failure)
        return false;
    snprintf(word, sizeof(word), " %s ", name);
    return (!*failing_calls || strstr(failing_calls, word)) &&
           (calls_until_failure < 0 || --calls_until_failure == 0);
}

CUresult driver_enter(const char *name, const void *caller, unsigned needs)
{
    CUresult status = CUDA_SUCCESS;

    call.name = name;
    call.caller = caller;
    /* The child of a process that has started the driver cannot use it. */
    if (started_in && started_in != getpid())
        return CUDA_ERROR_NOT_INITIALIZED;
    driver_lock();
    call.locked = true;
    if (driver_dead && needs)
        return CUDA_ERROR_DEINITIALIZED;
    if (needs && !started_in)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (must_fail(name))
        return CUDA_ERROR_UNKNOWN;
    if ((needs & NEEDS_CONTEXT) == NEEDS_CONTEXT)
        status = context_check(context_current());
    if (!status && (needs & NEEDS_NO_CAPTURE) == NEEDS_NO_CAPTURE)
        status = capture_check_unsafe_call();
    return status;
}

static void trace(CUresult status)
{
    int fd = open(trace_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    Dl_info caller = {0};

    if (fd < 0)
        return;
    dladdr(call.caller, &caller);
    dprintf(fd, "%s %d %s\n", call.name, status,
            caller.dli_fname ? file_base_name(caller.dli_fname) : "?");
    close(fd);
}

CUresult driver_leave(CUresult status)
{
    if (call.locked)
        pthread_mutex_unlock(&lock);
    call.locked = false;
    if (*trace_path)
        trace(status);
    return status;
}

static void (*tool)(struct tool_event);

void standin_attach_tool(void (*listen)(struct tool_event))
{
    tool = listen;
}

void tool_notify(struct tool_event event)
{
    __typeof__(call) outer = call;

    if (!tool)
        return;
    driver_unlock();
    tool(event);
    driver_lock();
    call = outer;
}

static void die(void)
{
    if (started_in != getpid())
        return;
    driver_lock();
    driver_dead = true;
    work_drain(NULL);
    driver_unlock();
}

CUresult cuInit(unsigned flags)
{
    CUresult status = ENTER(NEEDS_NOTHING);

    if (!status && driver_dead)
        status = CUDA_ERROR_DEINITIALIZED;
    if (!status && (flags || !settings.devices))
        status = flags ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_NO_DEVICE;
    if (!status && !started_in) {
        started_in = getpid();
        sim_must(atexit(die) == 0);
    }
    return driver_leave(status);
}

CUresult cuDriverGetVersion(int *version)
{
    *version = 13000;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
#define NAMED(code)                                                                                \
    {                                                                                              \
        CUDA_##code, "CUDA_" #code                                                                 \
    }
    static const struct {
        CUresult code;
        const char *name;
    } errors[] = {
        NAMED(SUCCESS),
        NAMED(ERROR_INVALID_VALUE),
        NAMED(ERROR_NOT_INITIALIZED),
        NAMED(ERROR_DEINITIALIZED),
        NAMED(ERROR_NO_DEVICE),
        NAMED(ERROR_INVALID_DEVICE),
        NAMED(ERROR_INVALID_IMAGE),
        NAMED(ERROR_INVALID_CONTEXT),
        NAMED(ERROR_NO_BINARY_FOR_GPU),
        NAMED(ERROR_INVALID_PTX),
        NAMED(ERROR_UNSUPPORTED_PTX_VERSION),
        NAMED(ERROR_FILE_NOT_FOUND),
        NAMED(ERROR_INVALID_HANDLE),
        NAMED(ERROR_ILLEGAL_STATE),
        NAMED(ERROR_NOT_FOUND),
        NAMED(ERROR_NOT_READY),
        NAMED(ERROR_ILLEGAL_ADDRESS),
        NAMED(ERROR_CONTEXT_IS_DESTROYED),
        NAMED(ERROR_LAUNCH_FAILED),
        NAMED(ERROR_NOT_SUPPORTED),
        NAMED(ERROR_STREAM_CAPTURE_UNSUPPORTED),
        NAMED(ERROR_STREAM_CAPTURE_INVALIDATED),
        NAMED(ERROR_STREAM_CAPTURE_IMPLICIT),
        NAMED(ERROR_UNKNOWN),
    };

    *name = NULL;
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].code == error)
            *name = errors[i].name;
    }
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return cuGetErrorName(error, text);
}

CUresult driver_check_device(CUdevice device)
{
    return device >= 0 && device < settings.devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *count)
{
    CUresult status = ENTER(NEEDS_INIT);

    if (!status)
        *count = settings.devices;
    return driver_leave(status);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    CUresult status = ENTER(NEEDS_INIT) ?: driver_check_device(ordinal);

    if (!status)
        *device = ordinal;
    return driver_leave(status);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    CUresult status = ENTER(NEEDS_INIT) ?: driver_check_device(device);

    if (!status)
        snprintf(name, size, "Stand-in GPU");
    return driver_leave(status);
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        *value = settings.architecture / 10;
        break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *value = settings.architecture % 10;
        break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        *value = 132;
        break;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
        *value = 32;
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
        *value = 1024;
        break;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
        *value = 65536;
        break;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: driver_check_device(device)
                                          ?: get_attribute(value, attribute));
}
