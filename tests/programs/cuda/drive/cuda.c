/* The steps that call the driver. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "drive.h"

#ifdef __x86_64__
#define DLSYM_VERSION "GLIBC_2.2.5"
#else
#define DLSYM_VERSION "GLIBC_2.17"
#endif

#undef cuGetProcAddress
#undef cuCtxCreate
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags);
CUresult cuCtxCreate_v2(CUcontext *created, unsigned flags, CUdevice device);

#define TEXT(symbol) #symbol
#define REACH(name) ((__typeof__(&name))reach((void *)name, TEXT(name)))

static const char *route = "link";

static void *reach(void *linked, const char *symbol)
{
    bool per_thread = strcmp(route, "per-thread") == 0;
    __typeof__(&cuGetProcAddress_v2) find;
    void *library, *found = NULL;
    char name[64];

    if (strcmp(route, "link") == 0)
        return linked;
    if (strcmp(route, "default") == 0)
        return dlsym(RTLD_DEFAULT, symbol);
    library = dlopen("libcuda.so.1", RTLD_NOW);
    if (strcmp(route, "unseen") == 0) /* As the runtime does through its private tables. */
        return ((__typeof__(&dlsym))dlvsym(RTLD_DEFAULT, "dlsym", DLSYM_VERSION))(library, symbol);
    if (strcmp(route, "dlsym") == 0)
        return dlsym(library, symbol);
    snprintf(name, sizeof(name), "%.*s", (int)strcspn(symbol, "_"), symbol);
    /* The version that gives the forms declared here. */
    int version = strcmp(name, "cuCtxCreate") == 0 ? 11030 : 12040;

    if (strcmp(route, "proc1") == 0) {
        cuGetProcAddress(name, &found, version, 0);
        return found;
    }
    find = dlsym(library, "cuGetProcAddress_v2");
    find("cuGetProcAddress", (void **)&find, 12000, 0, NULL);
    find(name, &found, version, per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0,
         NULL);
    return found;
}

void adopt_context(const struct state *state)
{
    if (state->context)
        cuCtxSetCurrent(state->context);
}

STEP(route)
{
    route = value;
    return 0;
}

STEP(init)
{
    return REACH(cuInit)(0);
}

/* The slot of a context is its number; its device is that number modulo the device count. */
STEP(create)
{
    int count = 1;
    CUresult status = cuDeviceGetCount(&count)
                          ?: REACH(cuCtxCreate_v2)(&state->context, 0, number(value) % count);

    state->contexts[number(value)] = state->context;
    return status;
}

STEP(retain)
{
    CUresult status = REACH(cuDevicePrimaryCtxRetain)(&state->context, number(value));

    state->contexts[number(value)] = state->context;
    return (int)(status ?: cuCtxSetCurrent(state->context));
}

STEP(context)
{
    CUcontext popped;

    while (cuCtxPopCurrent(&popped) == CUDA_SUCCESS)
        continue;
    state->context = strcmp(value, "none") == 0 ? NULL : state->contexts[number(value)];
    return cuCtxSetCurrent(state->context);
}

STEP(destroy)
{
    return REACH(cuCtxDestroy)(state->contexts[number(value)]);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
STEP(attach)
{
    return REACH(cuCtxAttach)(&state->context, 0);
}

STEP(detach)
{
    return REACH(cuCtxDetach)(state->context);
}

STEP(release)
{
    return REACH(cuDevicePrimaryCtxRelease)(number(value));
}

STEP(reset)
{
    return REACH(cuDevicePrimaryCtxReset)(number(value));
}

#if CUDA_VERSION >= 12040
/* The stand-in has no resources to describe. */
STEP(green)
{
    __typeof__(&cuDeviceGetDevResource) ask = dlsym(RTLD_DEFAULT, "cuDeviceGetDevResource");
    __typeof__(&cuDevResourceGenerateDesc) describe =
        dlsym(RTLD_DEFAULT, "cuDevResourceGenerateDesc");
    CUdevResourceDesc description = NULL;
    CUdevResource all;
    CUresult status = ask ? ask(0, &all, CU_DEV_RESOURCE_TYPE_SM) ?: describe(&description, &all, 1)
                          : CUDA_SUCCESS;

    return (int)(status ?: cuGreenCtxCreate(&state->green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM)
                     ?: cuCtxFromGreenCtx(&state->context, state->green) ?: cuCtxSetCurrent(state->context));
}

STEP(destroy_green)
{
    return (int)(cuCtxSetCurrent(NULL) ?: REACH(cuGreenCtxDestroy)(state->green));
}
#else
STEP(green)
{
    return ENOSYS;
}

STEP(destroy_green)
{
    return ENOSYS;
}
#endif

STEP(current)
{
    CUcontext current = NULL;

    return (int)cuCtxGetCurrent(&current) ?: (current == state->context ? 0 : EINVAL);
}

STEP(active)
{
    unsigned flags;
    int active = -1;
    CUresult status = cuDevicePrimaryCtxGetState(number(value), &flags, &active);

    say("active %d\n", active);
    return status;
}

STEP(image)
{
    state->image = number(value);
    return 0;
}

static struct image *fresh_image(struct state *state)
{
    state->images[state->image] = (struct image){0};
    return &state->images[state->image];
}

/* The image ends at an unmapped page, and is gone as soon as the call returns. */
static int load_bytes(struct state *state, const char *path, char how)
{
    size_t page = sysconf(_SC_PAGESIZE), length = strlen(path);
    struct image *image = fresh_image(state);
    int fd = open(path, O_RDONLY | O_CLOEXEC), status = EIO;
    bool text = length > 4 && strcmp(path + length - 4, ".ptx") == 0;
    size_t size, room;
    char *area, *bytes;

    if (fd < 0)
        return ENOENT;
    size = lseek(fd, 0, SEEK_END);
    room = (size + page) / page * page;
    area = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + room, page, PROT_NONE);
    bytes = area + room - (text ? size + 1 : (size + 7) / 8 * 8);
    if (pread(fd, bytes, size, 0) != (ssize_t)size)
        how = 0;
    close(fd);
    if (how == 'm')
        status = REACH(cuModuleLoadData)(&image->module, bytes);
    else if (how == 'x')
        status = REACH(cuModuleLoadDataEx)(&image->module, bytes, state->jit_value != NULL,
                                           &state->jit_option, &state->jit_value);
    else if (how == 'f')
        status = REACH(cuModuleLoadFatBinary)(&image->module, bytes);
    else if (how == 'l')
        status = REACH(cuLibraryLoadData)(&image->library, bytes, NULL, NULL, 0, NULL, NULL, 0);
    munmap(area, room + page);
    return status;
}

STEP(max_registers)
{
    state->jit_option = CU_JIT_MAX_REGISTERS;
    state->jit_value = (void *)(size_t)number(value);
    return 0;
}

STEP(block_threads)
{
    state->jit_option = CU_JIT_THREADS_PER_BLOCK;
    state->jit_value = (void *)(size_t)number(value);
    return 0;
}

STEP(registers)
{
    CUfunction function = NULL;
    int registers = 0;
    CUresult status = cuModuleGetFunction(&function, state->images[state->image].module, value)
                          ?: cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);

    say("%d\n", registers);
    return status;
}

STEP(module)
{
    return load_bytes(state, value, 'm');
}

STEP(module_ex)
{
    return load_bytes(state, value, 'x');
}

STEP(module_fatbin)
{
    return load_bytes(state, value, 'f');
}

STEP(library)
{
    return load_bytes(state, value, 'l');
}

STEP(module_file)
{
    return REACH(cuModuleLoad)(&fresh_image(state)->module, value);
}

STEP(library_file)
{
    return REACH(cuLibraryLoadFromFile)(&fresh_image(state)->library, value, NULL, NULL, 0, NULL,
                                        NULL, 0);
}

STEP(unload)
{
    struct image *image = &state->images[state->image];

    return image->library ? REACH(cuLibraryUnload)(image->library)
                          : REACH(cuModuleUnload)(image->module);
}

static int launch(struct state *state, const char *name, unsigned threads, unsigned argument)
{
    struct image *image = &state->images[state->image];
    CUfunction function = NULL;
    CUresult status = image->library
                          ? cuLibraryGetKernel((CUkernel *)&function, image->library, name)
                          : cuModuleGetFunction(&function, image->module, name);

    return (int)(status
                     ?: REACH(cuLaunchKernel)(function, 1, 1, 1, threads, 1, 1, 0, state->stream,
                                              (void *[]){&argument}, NULL));
}

STEP(launch)
{
    return launch(state, *value ? value : "work", 40, 6);
}

STEP(linger)
{
    return launch(state, "linger", 1, number(value));
}

STEP(crash)
{
    return launch(state, "crash", 1, 16);
}

STEP(sync)
{
    return cuCtxSynchronize();
}

STEP(query)
{
    return cuStreamQuery(state->stream);
}

static CUresult find_sum(struct state *state, CUdeviceptr *address)
{
    struct image *image = &state->images[state->image];

    return image->library ? cuLibraryGetGlobal(address, NULL, image->library, "sum")
                          : cuModuleGetGlobal(address, NULL, image->module, "sum");
}

STEP(find)
{
    return find_sum(state, &(CUdeviceptr){0});
}

static int copy_sum(struct state *state, int *to, size_t size)
{
    CUdeviceptr address = 0;
    CUresult status = find_sum(state, &address);

    return (int)(status ?: cuCtxSynchronize() ?: cuMemcpyDtoH(to, address, size));
}

STEP(sum)
{
    int sum = -1, status = copy_sum(state, &sum, sizeof(sum));

    say("sum %d\n", sum);
    return status;
}

STEP(copy_too_much)
{
    int sums[128];

    return copy_sum(state, sums, sizeof(sums));
}

STEP(stream)
{
    return cuStreamCreate(&state->stream, *value ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING);
}

STEP(capture)
{
    return REACH(cuStreamBeginCapture)(state->stream, (CUstreamCaptureMode)number(value));
}

/* A launch in a stream of its own. */
STEP(aside)
{
    __typeof__(*state) aside = *state;

    return (int)cuStreamCreate(&aside.stream, CU_STREAM_NON_BLOCKING)
               ?: launch(&aside, *value ? value : "work", 40, 6);
}

STEP(end_capture)
{
    return REACH(cuStreamEndCapture)(state->stream, &state->graph);
}

STEP(destroy_stream)
{
    CUstream stream = state->stream;

    state->stream = NULL;
    return REACH(cuStreamDestroy)(stream);
}

/* Of CUDA 13.2, whose headers these programs may not have. */
STEP(capture_cig)
{
    CUresult (*begin)(CUstream, void *) = dlsym(RTLD_DEFAULT, "cuStreamBeginCaptureToCig");

    return begin(state->stream, NULL);
}

STEP(end_capture_cig)
{
    CUresult (*end)(CUstream) = dlsym(RTLD_DEFAULT, "cuStreamEndCaptureToCig");

    return end(state->stream);
}

/* The value gives the flags of the instantiation. */
STEP(replay)
{
    CUgraphExec executable = NULL;

    return cuGraphInstantiate(&executable, state->graph, number(value))
               ?: REACH(cuGraphLaunch)(executable, state->stream);
}

const struct step cuda_steps[] = {
    ENTRY(route),
    ENTRY(init),
    ENTRY(create),
    ENTRY(retain),
    ENTRY(context),
    ENTRY(destroy),
    ENTRY(attach),
    ENTRY(detach),
    ENTRY(release),
    ENTRY(reset),
    ENTRY(current),
    ENTRY(active),
    ENTRY(image),
    ENTRY(module),
    ENTRY(module_ex),
    ENTRY(module_fatbin),
    ENTRY(library),
    ENTRY(module_file),
    ENTRY(library_file),
    ENTRY(unload),
    ENTRY(launch),
    ENTRY(linger),
    ENTRY(crash),
    ENTRY(sync),
    ENTRY(query),
    ENTRY(find),
    ENTRY(sum),
    ENTRY(copy_too_much),
    ENTRY(stream),
    ENTRY(capture),
    ENTRY(end_capture),
    ENTRY(aside),
    ENTRY(replay),
    ENTRY(green),
    ENTRY(destroy_green),
    ENTRY(max_registers),
    ENTRY(block_threads),
    ENTRY(registers),
    ENTRY(destroy_stream),
    ENTRY(capture_cig),
    ENTRY(end_capture_cig),
    {0},
};
