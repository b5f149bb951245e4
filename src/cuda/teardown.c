#include "cuda/teardown.h"

#include "base/once.h"
#include "core/config.h"
#include "core/ending.h"
#include "core/save.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/collect.h"
#include "cuda/eager_load.h"
#include "cuda/idle.h"
#include "cuda/sass/sass.h"

/*
 * The LLVM in Triton takes SIGTERM over when it first compiles, which is before any image is
 * loaded, and passes it on only to a handler that was there before.
 */
static void prepare_to_count(struct call call)
{
    if (sass_start(call.caller) || config_get()->instrument)
        ending_prepare();
}

/*
 * Handlers that the program registers between here and its first load run after the one that we
 * register then, and may launch kernels.
 */
CUresult cuda_on_init(struct call call, unsigned flags)
{
    static struct process_once watched;
    CUresult result = CUDA_REAL(call, init)(flags);

    if (!result)
        prepare_to_count(call);
    if (!result && process_once_begin(&watched)) {
        process_once_end(&watched);
        collect_watch_exit();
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
    if (capture_is_open(module->context) || !collect_counts(module, NULL, READ_IF_IDLE) ||
        !registry_close_module(module)) {
        registry_defer(module, unload);
        pin_release(&module->pins);
        return false;
    }
    *result = call_unload(unload, !module->context, module->handle);
    if (*result && !module->deferred_unload)
        pin_reopen(&module->pins);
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
        status_skip("a CUDA context", "out of memory");
    if (!result)
        eager_load_all();
    return result;
}

CUresult cuda_on_context_create_v2(struct call call, CUcontext *context, unsigned flags,
                                   CUdevice device)
{
    prepare_to_count(call);
    return note_context(CUDA_REAL(call, context_create_v2)(context, flags, device), context,
                        device);
}

CUresult cuda_on_context_create_v3(struct call call, CUcontext *context, void *affinity, int count,
                                   unsigned flags, CUdevice device)
{
    prepare_to_count(call);
    return note_context(CUDA_REAL(call, context_create_v3)(context, affinity, count, flags, device),
                        context, device);
}

CUresult cuda_on_context_create_v4(struct call call, CUcontext *context, void *parameters,
                                   unsigned flags, CUdevice device)
{
    prepare_to_count(call);
    return note_context(CUDA_REAL(call, context_create_v4)(context, parameters, flags, device),
                        context, device);
}

/* A driver call that may end a context. */
struct teardown {
    struct context *context; /* Closed or pinned. NULL if it is none of ours. */
    bool closed;
};

/* Takes a pinned context, or NULL. */
static struct teardown read_and_close(struct context *context, enum read_mode mode)
{
    if (context)
        collect_counts(NULL, context, mode);
    return (struct teardown){context, context && registry_close_context(context)};
}

static void finish_teardown(struct teardown teardown, bool ended)
{
    struct context *context = teardown.context;

    if (context && ended) {
        capture_forget(context);
        context->read_deadline = 0; /* The kernel that blocked a reader is gone. */
        teardown.closed = teardown.closed || registry_close_context(context);
    }
    if (teardown.closed && ended) {
        registry_remove_context(context);
        eager_load_note_context_end();
        save_now();
    } else if (teardown.closed) {
        pin_reopen(&context->pins);
    } else if (context) {
        pin_release(&context->pins);
    }
}

CUresult cuda_on_context_destroy(struct call call, CUcontext context)
{
    struct teardown teardown = read_and_close(registry_pin_context(context), READ_LAST);
    CUresult result = CUDA_REAL(call, context_destroy)(context);

    finish_teardown(teardown, !result);
    return result;
}

CUresult cuda_on_context_attach(struct call call, CUcontext *handle, unsigned flags)
{
    CUresult result = CUDA_REAL(call, context_attach)(handle, flags);
    struct context *context = result ? NULL : registry_pin_context(*handle);

    if (context) {
        registry_count_retains(context, 1);
        pin_release(&context->pins);
    }
    return result;
}

/* cuCtxDetach destroys the context only when no attachment is left. */
CUresult cuda_on_context_detach(struct call call, CUcontext handle)
{
    struct context *context = registry_pin_context(handle);
    bool attached = context && registry_count_retains(context, -1) > 0;

    if (context)
        pin_release(&context->pins);
    return attached ? CUDA_REAL(call, context_detach)(handle)
                    : cuda_on_context_destroy(call, handle);
}

CUresult cuda_on_primary_retain(struct call call, CUcontext *context, CUdevice device)
{
    struct context *primary = registry_pin_primary(device);
    CUresult result;

    prepare_to_count(call);
    /* If it has ended unseen, the read says what was lost. Starting it again would hide that. */
    if (primary && primary->was_running && cuda_primary_state(device) == PRIMARY_STOPPED)
        collect_counts(NULL, primary, READ_NOW);
    result = CUDA_REAL(call, primary_retain)(context, device);
    if (primary) {
        if (!result) {
            registry_count_retains(primary, 1);
            primary->was_running = true;
        }
        pin_release(&primary->pins);
    }
    if (!result)
        eager_load_all();
    return result;
}

/* A driver call that gives up one reference to a primary context. */
struct release {
    struct teardown teardown;
    bool may_end, capturing;
};

/* Takes a pinned context, or NULL, and the number of references that are known to remain. */
static struct release begin_release(struct context *primary, int remaining)
{
    bool capturing;

    if (!primary || remaining > 0)
        return (struct release){.teardown = {primary, false}};
    /* If the reference turns out not to be the last, the capture must go on. */
    capturing = capture_is_open(primary);
    return (struct release){read_and_close(primary, capturing ? READ_NOW : READ_LAST), true,
                            capturing};
}

static CUresult finish_release(struct release release, CUresult result)
{
    const struct context *primary = release.teardown.context;
    enum primary_state state = PRIMARY_RUNNING;

    if (release.may_end && !result &&
        (state = cuda_primary_state(primary->device)) == PRIMARY_UNKNOWN)
        state = cuda_primary_state(primary->device);
    if (state == PRIMARY_STOPPED && release.capturing)
        idle_note_capturing();
    finish_teardown(release.teardown, state == PRIMARY_STOPPED);
    return result;
}

CUresult cuda_on_primary_release(struct call call, CUdevice device)
{
    struct context *primary = registry_pin_primary(device);
    struct release release =
        begin_release(primary, primary ? registry_count_retains(primary, -1) - 1 : 0);

    return finish_release(release, CUDA_REAL(call, primary_release)(device));
}

/* A green context holds a reference, which it took inside the driver, so not among our retains. */
CUresult cuda_on_green_destroy(struct call call, CUgreenCtx green)
{
    CUcontext handle = NULL;
    struct context *primary = cuda.cuCtxFromGreenCtx && !cuda.cuCtxFromGreenCtx(&handle, green)
                                  ? context_scope_pin_owner(handle)
                                  : NULL;
    struct release release =
        begin_release(primary, primary ? registry_count_retains(primary, 0) : 0);

    return finish_release(release, CUDA_REAL(call, green_destroy)(green));
}

CUresult cuda_on_primary_reset(struct call call, CUdevice device)
{
    struct teardown teardown = read_and_close(registry_pin_primary(device), READ_LAST);
    CUresult result = CUDA_REAL(call, primary_reset)(device);

    finish_teardown(teardown, !result);
    return result;
}
