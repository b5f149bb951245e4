/*
 * A stand-in for libcuda.so.1 that runs kernels in an interpreter. docs/testing.md lists the
 * STANDIN_* variables that steer it.
 */
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>

/* Entry points that cuda.h declares only for the driver's own build, or only in later releases. */
#undef cuGetProcAddress
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags);
CUresult cuCtxCreate_v2(CUcontext *created, unsigned flags, CUdevice device);
CUresult cuCtxCreate_v3(CUcontext *created, CUexecAffinityParam *affinity, int count,
                        unsigned flags, CUdevice device);
CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context);
CUresult cuCtxSynchronize_v2(CUcontext context);
CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode);
CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph);
CUresult cuStreamBeginCaptureToCig(CUstream stream, void *parameters);
CUresult cuStreamEndCaptureToCig(CUstream stream);
#if CUDA_VERSION < 12040
typedef struct CUgreenCtx_st *CUgreenCtx;
typedef struct CUdevResourceDesc_st *CUdevResourceDesc;
CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc resources, CUdevice device,
                          unsigned flags);
CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green);
CUresult cuGreenCtxDestroy(CUgreenCtx green);
#endif
#pragma GCC visibility pop

#include "base/buffer.h"
#include "base/set.h"
#include "tests/drivers/cuda/sim/sim.h"

enum handle_kind {
    HANDLE_CONTEXT = 1,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MEMORY,
    HANDLE_MODULE,
    HANDLE_LIBRARY,
    HANDLE_FUNCTION,
    HANDLE_KERNEL,
    HANDLE_GRAPH,
    HANDLE_LINK,
    HANDLE_GREEN,
};

/* The start of every object. Freed addresses come back, as the real driver's handles do. */
struct handle {
    enum handle_kind kind;
    void *owner; /* It dies with this handle. */
    void (*release)(void *object);
};

struct CUctx_st {
    struct handle handle;
    CUdevice device;
    bool primary, active;
    unsigned retained;
    CUresult fault; /* Of a kernel. It sticks until the context is reset. */
};

/* What the driver would run for an image. */
struct program {
    struct buffer ptx, ptxas_options, log, cubin;
    bool has_cubin;
    struct set symbols; /* Of the cubin: ptxas drops some of what the PTX declares. */
};

struct CUmod_st {
    struct handle handle;
    CUlibrary library; /* If it is a library's instance in one context. */
    struct program program;
    struct sim_module *code;
};

/* Both a CUfunction, which has `code`, and a CUkernel, which has not. */
struct CUfunc_st {
    struct handle handle;
    const struct sim_function *code;
    char *name;
};

struct settings {
    int devices, architecture;
    uint64_t seed, delay_ms;
    bool hang;
};
extern struct settings settings;
extern atomic_bool driver_dead;

/* driver.c. Every entry point runs between these two, which hold the driver's one lock. */
enum needs {
    NEEDS_NOTHING = 0,
    NEEDS_INIT = 1,
    NEEDS_CONTEXT = 3,
    NEEDS_NO_CAPTURE = 5, /* One of the calls that the capture mode may forbid. */
};
#define ENTER(needs) driver_enter(__func__, __builtin_return_address(0), needs)
CUresult driver_enter(const char *name, const void *caller, unsigned needs);
CUresult driver_leave(CUresult status);
CUresult driver_check_device(CUdevice device);

/* For kernels' threads, and for waiting on them. */
void driver_lock(void);
void driver_unlock(void);
void driver_wait(void);

/* handle.c */
void *handle_new(enum handle_kind kind, size_t size, void *owner, void (*release)(void *object));
bool handle_is(const void *object, enum handle_kind kind);
/* The first live object of the kind that `matches` accepts, or NULL. */
void *handle_find(enum handle_kind kind, bool (*matches)(void *object, const void *key),
                  const void *key);
void handle_free(void *object);
void handle_free_owned(const void *owner);

/* context.c */
CUcontext context_current(void);
CUresult context_check(CUcontext context);

/* stream.c. A NULL context means all of them. */
void work_drain(CUcontext context);
CUresult work_synchronize(CUcontext context);
/* Waits for the work that a new item of the stream would follow. */
CUresult work_wait(CUstream stream);
CUresult work_launch(CUstream stream, const struct sim_function *kernel, struct sim_launch launch);
CUresult capture_check_unsafe_call(void);

/* compiler.c */
struct jit {
    unsigned count;
    const CUjit_option *names;
    void *const *values;
};
CUresult compiler_run(struct program *program, struct jit jit);
int compiler_registers(const struct program *program, const char *kernel);
void compiler_note_launch(const struct program *program);

/* image.c */
CUresult program_read(const void *image, struct program *program);
void program_free(struct program *program);
