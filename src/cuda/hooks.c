/* Standing in for driver functions by all three routes: linking, dlsym and cuGetProcAddress. */
#include "cuda/hooks.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/compress.h"
#include "core/hook.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/eager_load.h"
#include "cuda/graph_launch.h"
#include "cuda/instrument/link.h"
#include "cuda/load.h"
#include "cuda/teardown.h"
#include "image/elf.h"

/* The newest release whose signatures the table is known to have. */
#define NEWEST_KNOWN_VERSION 13000

/*
 * The exported name, as a stem (which is what cuGetProcAddress takes) and a suffix; the release
 * from which the stem means this function; and its signature.
 */
/* clang-format off */
#define EXPORTED_HOOKS(X) \
    X(GetProcAddress, , 11030, get_address) \
    X(GetProcAddress, _v2, 12000, get_address_v2) \
    X(ModuleLoad, , 2000, module_file) \
    X(ModuleLoadData, , 2000, module_data) \
    X(ModuleLoadDataEx, , 2010, module_options) \
    X(ModuleLoadFatBinary, , 2000, module_data) \
    X(ModuleUnload, , 2000, module_unload) \
    X(LibraryLoadData, , 12000, library_data) \
    X(LibraryLoadFromFile, , 12000, library_file) \
    X(LibraryUnload, , 12000, library_unload) \
    X(LinkCreate, _v2, 6050, link_create) \
    X(LinkAddData, _v2, 6050, link_data) \
    X(LinkAddFile, _v2, 6050, link_file) \
    X(LinkComplete, , 5050, link_complete) \
    X(LinkDestroy, , 5050, link_destroy) \
    X(CtxCreate, , 2000, context_create_v2) \
    X(CtxCreate, _v2, 3020, context_create_v2) \
    X(CtxCreate, _v3, 11040, context_create_v3) \
    X(CtxCreate, _v4, 12050, context_create_v4) \
    X(CtxDestroy, , 2000, context_destroy) \
    X(CtxDestroy, _v2, 4000, context_destroy) \
    X(CtxAttach, , 2000, context_attach) \
    X(CtxDetach, , 2000, context_detach) \
    X(DevicePrimaryCtxRetain, , 7000, primary_retain) \
    X(DevicePrimaryCtxRelease, , 7000, primary_release) \
    X(DevicePrimaryCtxRelease, _v2, 11000, primary_release) \
    X(DevicePrimaryCtxReset, , 7000, primary_reset) \
    X(DevicePrimaryCtxReset, _v2, 11000, primary_reset) \
    X(GreenCtxDestroy, , 12040, green_destroy) \
    X(StreamBeginCapture, _v2, 10010, capture_begin) \
    X(StreamBeginCapture, _v2_ptsz, 10010, capture_begin) \
    X(StreamBeginCaptureToGraph, , 12030, capture_begin_graph) \
    X(StreamBeginCaptureToGraph, _ptsz, 12030, capture_begin_graph) \
    X(StreamBeginCaptureToCig, , 13020, capture_begin_cig) \
    X(StreamBeginCaptureToCig, _ptsz, 13020, capture_begin_cig) \
    X(StreamEndCaptureToCig, , 13020, capture_end_cig) \
    X(StreamEndCaptureToCig, _ptsz, 13020, capture_end_cig) \
    X(StreamDestroy, _v2, 4000, stream_destroy) \
    X(StreamEndCapture, , 10000, capture_end) \
    X(StreamEndCapture, _ptsz, 10000, capture_end) \
    X(GraphLaunch, , 10000, launch_graph) \
    X(GraphLaunch, _ptsz, 10000, launch_graph_per_thread)

/* Only for cuda/eager_load.h. A program that links the driver starts its contexts by calls that we see. */
#define LAUNCH_HOOKS(X) \
    X(LaunchKernel, , 4000, launch) \
    X(LaunchKernel, _ptsz, 7000, launch) \
    X(LaunchKernelEx, , 11060, launch_configured) \
    X(LaunchKernelEx, _ptsz, 11060, launch_configured) \
    X(LaunchCooperativeKernel, , 9000, launch_cooperative) \
    X(LaunchCooperativeKernel, _ptsz, 9000, launch_cooperative)

/* Programs look for cuInit to learn whether there is a driver, so we must not export it. */
#define ALL_HOOKS(X) EXPORTED_HOOKS(X) X(Init, , 2000, init) LAUNCH_HOOKS(X)
/* clang-format on */

/*
 * Each route has its own wrapper and its own real function. Another tool may sit on one route and
 * reach the driver by another, and a shared pointer would send it back to itself.
 */
enum route {
    LINKED,
    BY_DLSYM,
    BY_DRIVER,
    ROUTE_COUNT,
};

#define HOOK_ID(stem, suffix, since, signature) HOOK_##stem##suffix,
enum hook_id {
    ALL_HOOKS(HOOK_ID) HOOK_COUNT
};

static void *_Atomic reals[HOOK_COUNT][ROUTE_COUNT];

static void *linked_real(enum hook_id id);
static CUDA_HANDLER(get_address);
static CUDA_HANDLER(get_address_v2);

static bool enter(struct hook_frame *frame)
{
    struct fault fault;
    int error;

    if (!hook_enter(frame))
        return false;
    fault.text[0] = 0;
    error = cuda_open(&fault);
    if (error) {
        status_skip("all CUDA code", fault_text(&fault, error));
        hook_leave(frame);
    }
    return !error;
}

#define DEFINE_DISPATCH_WITH(signature, parameters, arguments)                                     \
    static CUresult dispatch_##signature(struct call call, CUDA_UNWRAP parameters)                 \
    {                                                                                              \
        struct hook_frame frame;                                                                   \
        CUresult result = CUDA_ERROR_NOT_FOUND;                                                    \
        if (call.real && enter(&frame)) {                                                          \
            result = cuda_on_##signature(call, CUDA_UNWRAP arguments);                             \
            hook_leave(&frame);                                                                    \
        } else if (call.real) {                                                                    \
            result = CUDA_REAL(call, signature) arguments;                                         \
        }                                                                                          \
        return result;                                                                             \
    }
#define DEFINE_DISPATCH(signature)                                                                 \
    CUDA_APPLY(DEFINE_DISPATCH_WITH, signature, CUDA_SIGNATURE_##signature)
CUDA_SIGNATURES(DEFINE_DISPATCH)

#define DEFINE_WRAPPER(name, real, signature, parameters, arguments)                               \
    CUresult name parameters                                                                       \
    {                                                                                              \
        return dispatch_##signature((struct call){real, __builtin_return_address(0)},              \
                                    CUDA_UNWRAP arguments);                                        \
    }
/* clang-format off */
#define DEFINE_LOOKED_UP(stem, suffix, since, signature) \
    static CUDA_APPLY(DEFINE_WRAPPER, by_dlsym_##stem##suffix, \
                      reals[HOOK_##stem##suffix][BY_DLSYM], signature, CUDA_SIGNATURE_##signature) \
    static CUDA_APPLY(DEFINE_WRAPPER, by_driver_##stem##suffix, \
                      reals[HOOK_##stem##suffix][BY_DRIVER], signature, CUDA_SIGNATURE_##signature)
/* clang-format on */
ALL_HOOKS(DEFINE_LOOKED_UP)

/* cuda.h renames and declares these names, so they are given to the assembler alone. */
#define DEFINE_EXPORTED(stem, suffix, since, signature)                                            \
    __attribute__((visibility("default"))) __typeof__(by_dlsym_##stem##suffix)                     \
        linked_##stem##suffix __asm__("cu" #stem #suffix);                                         \
    CUDA_APPLY(DEFINE_WRAPPER, linked_##stem##suffix, linked_real(HOOK_##stem##suffix), signature, \
               CUDA_SIGNATURE_##signature)
EXPORTED_HOOKS(DEFINE_EXPORTED)

#define HOOK_ENTRY(stem, suffix, since, signature)                                                 \
    {"cu" #stem #suffix, "cu" #stem, since, by_dlsym_##stem##suffix, by_driver_##stem##suffix},
static const struct hook {
    const char *name, *stem;
    int since;
    void *by_dlsym, *by_driver;
} hooks[] = {ALL_HOOKS(HOOK_ENTRY)};

static void *find_in_driver(const char *name)
{
    /* Never closed: we hold pointers into it. */
    void *driver = dlopen(CUDA_DRIVER_FILE, RTLD_LAZY | RTLD_NOLOAD);

    if (!driver)
        dlerror();
    return driver ? loader_find(driver, name) : NULL;
}

static void *linked_real(enum hook_id id)
{
    void *real = reals[id][LINKED];
    int saved_errno = errno;

    if (real)
        return real;
    real = loader_find(RTLD_NEXT, hooks[id].name);
    if (!real) /* The driver came in under an RTLD_LOCAL plugin. */
        real = find_in_driver(hooks[id].name);
    errno = saved_errno;
    return reals[id][LINKED] = real;
}

__attribute__((no_sanitize("address", "thread"))) static int find_hook(const char *name)
{
    for (int id = 0; name[0] == 'c' && id < HOOK_COUNT; id++)
        for (size_t i = 0; name[i] == hooks[id].name[i]; i++)
            if (!name[i])
                return id;
    return -1;
}

__attribute__((no_sanitize("address", "thread"))) bool cuda_hooks_name(const char *name,
                                                                       bool in_callers_scope)
{
    int id = find_hook(name);

    return id >= 0 && !(in_callers_scope && id >= HOOK_Init);
}

/*
 * A runtime may hold a lock of its own when it loads an image, and opening a library then could
 * deadlock against a constructor on another thread. Here the program is calling the loader itself.
 */
static void open_libraries(void)
{
    static atomic_bool opened;
    struct hook_frame frame;

    if (opened || !hook_enter(&frame))
        return;
    if (!cuda_open(&(struct fault){0})) {
        elf_prepare();
        decompress_prepare(COMPRESSION_ZSTD);
        decompress_prepare(COMPRESSION_LZ4);
        opened = true;
    }
    hook_leave(&frame);
}

static bool is_ours(const void *function)
{
    Dl_info theirs, ours;

    return dladdr(function, &theirs) && dladdr(hooks, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

static bool is_wanted(int id)
{
    if (id == HOOK_GraphLaunch || id == HOOK_GraphLaunch_ptsz)
        return graph_launch_matters();
    return id <= HOOK_Init || eager_load_is_on();
}

void *cuda_hooks_dlsym(void *handle, const char *name)
{
    int id = find_hook(name);
    void *real = loader_next_dlsym()(handle, name);

    if (id < 0)
        return real;
    /* A global lookup finds our export, which must not pass for a driver where there is none. */
    if (real && is_ours(real))
        return linked_real(id) ? real : loader_next_dlsym()(RTLD_NEXT, name);
    if (!real || !is_wanted(id))
        return real;
    open_libraries();
    reals[id][BY_DLSYM] = real;
    return hooks[id].by_dlsym;
}

static int find_versioned_hook(const char *stem, int version, cuuint64_t flags)
{
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    int best = -1;

    /* The table lists a stem's functions from old to new, and each per-thread form after the plain
     * one. */
    for (int id = 0; id < HOOK_COUNT; id++)
        if (!strcmp(hooks[id].stem, stem) && hooks[id].since <= version &&
            (per_thread || !strstr(hooks[id].name, "_ptsz")))
            best = id;
    return best;
}

/* `call` is cuGetProcAddress of either version: the older one ignores the last argument. */
static void substitute(struct call call, const char *stem, void **found, int version,
                       cuuint64_t flags)
{
    int id = stem && found && *found ? find_versioned_hook(stem, version, flags) : -1;
    void *known = NULL;

    if (id < 0 || !is_wanted(id) || *found == hooks[id].by_driver)
        return;
    if (version > NEWEST_KNOWN_VERSION &&
        (CUDA_REAL(call, get_address_v2)(stem, &known, hooks[id].since, flags, NULL) ||
         known != *found)) {
        status_skip(stem, "this driver has a newer form of it than gpuprof knows");
        return;
    }
    reals[id][BY_DRIVER] = *found;
    *found = hooks[id].by_driver;
}

static CUresult cuda_on_get_address(struct call call, const char *name, void **found, int version,
                                    cuuint64_t flags)
{
    CUresult result = CUDA_REAL(call, get_address)(name, found, version, flags);

    if (result == CUDA_SUCCESS)
        substitute(call, name, found, version, flags);
    return result;
}

static CUresult cuda_on_get_address_v2(struct call call, const char *name, void **found,
                                       int version, cuuint64_t flags, void *status)
{
    CUresult result = CUDA_REAL(call, get_address_v2)(name, found, version, flags, status);

    if (result == CUDA_SUCCESS)
        substitute(call, name, found, version, flags);
    return result;
}
