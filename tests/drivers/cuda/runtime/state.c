/* Registered images, and the devices' primary contexts. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "tests/drivers/cuda/runtime/runtime.h"

#define MAX_DEVICES 16

struct registered {
    const void *host;
    const char *name;
    CUkernel kernel;
    struct registered *next;
};

struct binary {
    void *wrapper;
    bool complete, tried;
    CUresult status;
    CUlibrary library;
    struct registered *symbols;
    struct binary *next;
};

struct runtime_driver runtime_driver;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct binary *binaries;
static CUcontext contexts[MAX_DEVICES];
static _Thread_local int device;

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        abort();
    return memory;
}

static void release_contexts(void)
{
    for (int i = 0; i < MAX_DEVICES; i++) {
        if (contexts[i])
            runtime_driver.cuDevicePrimaryCtxRelease(i);
    }
}

static CUresult open_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(&cuGetProcAddress_v2) find = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;

    if (!find)
        return CUDA_ERROR_NO_DEVICE;
    find("cuGetProcAddress", (void **)&find, 12000, 0, NULL);
#define FIND(name) find(#name, (void **)&runtime_driver.name, 12000, 0, NULL);
    DRIVER_FUNCTIONS(FIND)
    /* Before the driver's own handler is added, so that this finds it dead, as the real one does.
     */
    atexit(release_contexts);
    return runtime_driver.cuInit(0);
}

CUresult runtime_start(void)
{
    static bool opened;
    static CUresult status;

    pthread_mutex_lock(&lock);
    if (!opened)
        status = open_driver();
    opened = true;
    for (struct binary *binary = binaries; binary && !status; binary = binary->next) {
        if (binary->complete && !binary->tried)
            binary->status = runtime_driver.cuLibraryLoadData(&binary->library, binary->wrapper,
                                                              NULL, NULL, 0, NULL, NULL, 0);
        binary->tried = binary->complete;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

CUresult runtime_enter(void)
{
    CUresult status = runtime_start();

    pthread_mutex_lock(&lock);
    if (!status && !contexts[device])
        status = runtime_driver.cuDevicePrimaryCtxRetain(&contexts[device], device);
    status = status ?: runtime_driver.cuCtxSetCurrent(contexts[device]);
    pthread_mutex_unlock(&lock);
    return status;
}

cudaError_t cudaSetDevice(int wanted)
{
    int count = 0;
    CUresult status = runtime_start() ?: runtime_driver.cuDeviceGetCount(&count);

    if (!status && (wanted < 0 || wanted >= count || wanted >= MAX_DEVICES))
        status = CUDA_ERROR_INVALID_DEVICE;
    if (!status)
        device = wanted;
    return runtime_leave(status ?: runtime_enter());
}

cudaError_t cudaGetDevice(int *current)
{
    *current = device;
    return runtime_leave(runtime_start());
}

cudaError_t cudaDeviceReset(void)
{
    CUresult status = runtime_start() ?: runtime_driver.cuDevicePrimaryCtxReset(device);

    pthread_mutex_lock(&lock);
    if (!status)
        contexts[device] = NULL;
    pthread_mutex_unlock(&lock);
    return runtime_leave(status);
}

void **__cudaRegisterFatBinary(void *wrapper)
{
    struct binary *binary = allocate(sizeof(*binary));

    pthread_mutex_lock(&lock);
    *binary = (struct binary){.wrapper = wrapper, .next = binaries};
    binaries = binary;
    pthread_mutex_unlock(&lock);
    return (void **)binary;
}

void __cudaRegisterFatBinaryEnd(void **handle)
{
    pthread_mutex_lock(&lock);
    ((struct binary *)handle)->complete = true;
    pthread_mutex_unlock(&lock);
}

char __cudaInitModule(void **handle)
{
    (void)handle;
    return (char)(runtime_enter() == CUDA_SUCCESS);
}

void __cudaUnregisterFatBinary(void **handle)
{
    struct binary *binary = (struct binary *)handle, **link = &binaries;

    pthread_mutex_lock(&lock);
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    pthread_mutex_unlock(&lock);
    if (binary->library)
        runtime_driver.cuLibraryUnload(binary->library);
    for (struct registered *symbol = binary->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        free(symbol);
    }
    free(binary);
}

static void add_symbol(struct binary *binary, const void *host, const char *name)
{
    struct registered *symbol = allocate(sizeof(*symbol));

    pthread_mutex_lock(&lock);
    *symbol = (struct registered){host, name, NULL, binary->symbols};
    binary->symbols = symbol;
    pthread_mutex_unlock(&lock);
}

void __cudaRegisterFunction(void **handle, const void *stub, char *function, const char *name, ...)
{
    (void)function;
    add_symbol((struct binary *)handle, stub, name);
}

void __cudaRegisterVar(void **handle, const void *shadow, char *variable, const char *name, ...)
{
    (void)variable;
    add_symbol((struct binary *)handle, shadow, name);
}

/* A template's stub is shared by all the images that register it: the first one wins. */
static CUresult find_symbol(const void *host, CUlibrary *library, struct registered **found)
{
    CUresult status = CUDA_ERROR_NOT_FOUND;

    for (struct binary *binary = binaries; binary; binary = binary->next) {
        for (struct registered *symbol = binary->symbols; symbol; symbol = symbol->next) {
            if (symbol->host == host) {
                *library = binary->library;
                *found = symbol;
                status = binary->status;
            }
        }
    }
    return status;
}

CUresult runtime_find_kernel(const void *stub, CUkernel *kernel)
{
    struct registered *symbol = NULL;
    CUlibrary library = NULL;
    CUresult status;

    pthread_mutex_lock(&lock);
    status = find_symbol(stub, &library, &symbol);
    if (!status && !symbol->kernel)
        status = runtime_driver.cuLibraryGetKernel(&symbol->kernel, library, symbol->name);
    if (!status)
        *kernel = symbol->kernel;
    pthread_mutex_unlock(&lock);
    return status;
}

CUresult runtime_find_variable(const void *shadow, CUdeviceptr *address)
{
    struct registered *symbol = NULL;
    CUlibrary library = NULL;
    CUresult status;

    pthread_mutex_lock(&lock);
    status = find_symbol(shadow, &library, &symbol);
    status = status ?: runtime_driver.cuLibraryGetGlobal(address, NULL, library, symbol->name);
    pthread_mutex_unlock(&lock);
    return status;
}
