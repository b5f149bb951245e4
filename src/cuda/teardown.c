/* The lives of contexts and modules: counters are read just before the driver frees them. */
#include "base/once.h"
#include "cuda/collect.h"
#include "cuda/handlers.h"
#include "cuda/settle.h"

/*
 * Handlers that the program registers between here and its first load run after the one that we
 * register then, and may launch kernels.
 */
CUresult cuda_on_init(struct call call, unsigned flags)
{
    static struct process_once watched;
    CUresult result = CUDA_REAL(call, init)(flags);

    if (!result && process_once_begin(&watched)) {
        process_once_end(&watched);
        cuda_watch_exit();
    }
    return result;
}

static CUresult call_unload(void *unload, bool library, void *handle)
{
    return library ? ((cuda_library_unload_function)unload)(handle)
                   : ((cuda_module_unload_function)unload)(handle);
}

/* Unpins `module`. False if its counts are not final, so that it must stay loaded for now. */
static bool try_unload(struct module *module, void *unload, CUresult *result)
{
    if (cuda_capturing() || !cuda_collect(module, NULL, READ_IF_IDLE) ||
        !registry_close(&module->use)) {
        registry_defer(module, unload);
        registry_unpin(&module->use);
        return false;
    }
    *result = call_unload(unload, !module->context, module->handle);
    if (*result && !module->deferred_unload)
        registry_reopen(&module->use);
    else
        registry_remove_module(module);
    return true;
}

static CUresult unload_after_reading(struct call call, bool library, void *handle)
{
    struct module *module = registry_pin_module(handle, library);
    CUresult result = CUDA_SUCCESS, ignored;

    if (!module)
        return call_unload(call.real, library, handle);
    if (try_unload(module, call.real, &result))
        while ((module = registry_pin_deferred()) &&
               try_unload(module, module->deferred_unload, &ignored))
            continue;
    return result;
}

CUresult cuda_on_module_unload(struct call call, CUmodule module)
{
    return unload_after_reading(call, false, module);
}

CUresult cuda_on_library_unload(struct call call, CUlibrary library)
{
    return unload_after_reading(call, true, library);
}

static CUresult note_context(CUresult result, const CUcontext *context, CUdevice device)
{
    if (!result && registry_add_context(*context, device))
        core_skip("a CUDA context", "out of memory");
    if (!result)
        cuda_settle();
    return result;
}

CUresult cuda_on_context_create_v2(struct call call, CUcontext *context, unsigned flags,
                                   CUdevice device)
{
    return note_context(CUDA_REAL(call, context_create_v2)(context, flags, device), context,
                        device);
}

CUresult cuda_on_context_create_v3(struct call call, CUcontext *context, void *affinity, int count,
                                   unsigned flags, CUdevice device)
{
    return note_context(CUDA_REAL(call, context_create_v3)(context, affinity, count, flags, device),
                        context, device);
}

CUresult cuda_on_context_create_v4(struct call call, CUcontext *context, void *parameters,
                                   unsigned flags, CUdevice device)
{
    return note_context(CUDA_REAL(call, context_create_v4)(context, parameters, flags, device),
                        context, device);
}

/* Takes a pinned context, or NULL. Gives it back closed, or else NULL. */
static struct context *read_and_close(struct context *context, enum patience patience)
{
    if (!context)
        return NULL;
    cuda_collect(NULL, context, patience);
    if (registry_close(&context->use))
        return context;
    registry_unpin(&context->use);
    return NULL;
}

static void finish_teardown(struct context *closed, bool ended)
{
    if (closed && ended) {
        registry_remove_context(closed);
        cuda_unsettle();
        core_flush();
    } else if (closed) {
        registry_reopen(&closed->use);
    }
}

CUresult cuda_on_context_destroy(struct call call, CUcontext context)
{
    struct context *closed = read_and_close(registry_pin_context(context), READ_LAST);
    CUresult result = CUDA_REAL(call, context_destroy)(context);

    finish_teardown(closed, !result);
    return result;
}

CUresult cuda_on_context_attach(struct call call, CUcontext *handle, unsigned flags)
{
    CUresult result = CUDA_REAL(call, context_attach)(handle, flags);
    struct context *context = result ? NULL : registry_pin_context(*handle);

    if (context) {
        registry_count_retains(context, 1);
        registry_unpin(&context->use);
    }
    return result;
}

/* It destroys the context only when no attachment is left. */
CUresult cuda_on_context_detach(struct call call, CUcontext handle)
{
    struct context *context = registry_pin_context(handle);
    bool attached = context && registry_count_retains(context, -1) > 0;

    if (context)
        registry_unpin(&context->use);
    return attached ? CUDA_REAL(call, context_detach)(handle)
                    : cuda_on_context_destroy(call, handle);
}

CUresult cuda_on_primary_retain(struct call call, CUcontext *context, CUdevice device)
{
    struct context *primary = registry_pin_primary(device);
    CUresult result = CUDA_REAL(call, primary_retain)(context, device);

    if (primary) {
        if (!result)
            registry_count_retains(primary, 1);
        registry_unpin(&primary->use);
    }
    if (!result)
        cuda_settle();
    return result;
}

CUresult cuda_on_primary_release(struct call call, CUdevice device)
{
    struct context *primary = registry_pin_primary(device);
    CUresult result;
    unsigned flags;
    int active = 1;
    /* If the release turns out not to be the last, the capture must go on. */
    bool wait = !cuda_capturing();

    if (primary && registry_count_retains(primary, -1) > 1) { /* Certainly not the last. */
        result = CUDA_REAL(call, primary_release)(device);
        registry_unpin(&primary->use);
        return result;
    }
    primary = read_and_close(primary, wait ? READ_LAST : READ_NOW);
    result = CUDA_REAL(call, primary_release)(device);
    if (primary && !result && cuda.cuDevicePrimaryCtxGetState(device, &flags, &active))
        cuda.cuDevicePrimaryCtxGetState(device, &flags, &active);
    if (!active && !wait)
        cuda_note_unwaited();
    finish_teardown(primary, !active);
    return result;
}

CUresult cuda_on_primary_reset(struct call call, CUdevice device)
{
    struct context *closed = read_and_close(registry_pin_primary(device), READ_LAST);
    CUresult result = CUDA_REAL(call, primary_reset)(device);

    finish_teardown(closed, !result);
    return result;
}

static CUresult note_capture(CUresult result)
{
    if (result)
        cuda_count_captures(-1);
    return result;
}

CUresult cuda_on_capture_begin(struct call call, CUstream stream, CUstreamCaptureMode mode)
{
    cuda_count_captures(1);
    return note_capture(CUDA_REAL(call, capture_begin)(stream, mode));
}

CUresult cuda_on_capture_begin_graph(struct call call, CUstream stream, CUgraph graph,
                                     const void *nodes, const void *edges, size_t count,
                                     CUstreamCaptureMode mode)
{
    cuda_count_captures(1);
    return note_capture(
        CUDA_REAL(call, capture_begin_graph)(stream, graph, nodes, edges, count, mode));
}

CUresult cuda_on_capture_end(struct call call, CUstream stream, CUgraph *graph)
{
    CUresult result = CUDA_REAL(call, capture_end)(stream, graph);

    if (!result || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        cuda_count_captures(-1);
    return result;
}
