#include "cuda/settle.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "core/config.h"
#include "cuda/collect.h"
#include "cuda/handlers.h"
#include "cuda/slots.h"

/* The driver may be waiting for the loader, whose lock our caller may hold. */
#define TURN_PATIENCE_NS (60 * NS_PER_SECOND)

#define RETRY_NS NS_PER_SECOND

static _Atomic uint64_t retry_at; /* 0 unless a busy context has been put off. */
static _Atomic pid_t settling_in;
static atomic_uint endings;

bool cuda_settles(void)
{
    return config_get()->interval_ns || config_get()->rescue;
}

void cuda_unsettle(void)
{
    endings++;
}

static enum footing settle_module(struct visit *visit, struct module *module)
{
    static atomic_bool warned;
    struct instance *instance = registry_instance(module, visit->context);
    struct device device = visit_device(visit);
    struct fault fault = {0};
    int error;

    visit->module = module;
    if (!instance || core_read(instance, &device) || !config_get()->rescue)
        return FOOTING_SETTLED;
    error = slots_adopt(visit, &fault);
    if (!error)
        return FOOTING_HELD;
    if (!atomic_exchange(&warned, true))
        log_warning("--rescue can keep the counts of %s only through SIGTERM and SIGINT: %s",
                    buffer_string(&module->name), fault_text(&fault, error));
    core_catch_signals();
    return FOOTING_SETTLED;
}

/*
 * False if it stayed busy: its kernels may be waiting for this thread, so the driver must not wait
 * for them. A context that cannot be entered is reported when it is read.
 */
static bool settle_context(const struct selection *selection, struct context *context,
                           uint64_t deadline)
{
    struct visit visit = {.context = context};
    bool idle = true;

    for (size_t i = 0; i < selection->modules.count; i++) {
        struct module *module = selection->modules.items[i];

        if (!visit_covers(context, module) || registry_footing(module, context) != FOOTING_NONE)
            continue;
        if (!visit.stream && visit_begin(&visit, &(struct fault){0}))
            break;
        if (!module->context)
            idle = idle && (cuda_wait_idle(&visit, deadline) || cuda_capturing());
        if (module->context || idle)
            registry_set_footing(module, context, settle_module(&visit, module));
    }
    visit_end(&visit);
    return idle;
}

/* One thread at a time, so that none launches a kernel whose counters another is moving. */
static bool take_turn(void)
{
    uint64_t start = clock_steady_ns();

    while (atomic_exchange(&settling_in, getpid()) == getpid()) {
        if (clock_steady_ns() - start > TURN_PATIENCE_NS)
            return false;
        clock_back_off(start);
    }
    return true;
}

void cuda_settle(void)
{
    struct selection selection = {0};
    uint64_t deadline;
    bool done = true;

    if (!cuda_settles() || !take_turn())
        return;
    deadline = retry_at ? 0 : core_deadline();
    registry_select(&selection, NULL, NULL);
    for (size_t i = 0; i < selection.contexts.count; i++)
        done &= settle_context(&selection, selection.contexts.items[i], deadline);
    registry_release(&selection);
    if (!done && !retry_at)
        log_warning("newly loaded device code is left out of snapshots and --rescue until a launch "
                    "finds the GPU idle; GPUPROF_WAIT sets how long to wait for that");
    retry_at = done ? 0 : clock_steady_ns() + RETRY_NS;
    settling_in = 0;
}

/* The contexts in which this thread has launched since the last one ended. */
static _Thread_local struct {
    CUcontext contexts[8];
    unsigned count, endings;
} known __attribute__((tls_model("initial-exec")));

/* Gives the context if it is new to this thread. */
static CUcontext before_launch(void)
{
    CUcontext current = NULL;

    if (known.endings != endings || (retry_at && clock_steady_ns() > retry_at))
        known = (__typeof__(known)){.endings = endings};
    cuda.cuCtxGetCurrent(&current);
    for (size_t i = 0; current && i < COUNT_OF(known.contexts); i++)
        if (known.contexts[i] == current)
            return NULL;
    cuda_settle();
    return current;
}

static CUresult after_launch(CUcontext new, CUresult result)
{
    if (new && !result)
        known.contexts[known.count++ % COUNT_OF(known.contexts)] = new;
    return result;
}

#define DEFINE_LAUNCH_WITH(signature, parameters, arguments)                                       \
    CUresult cuda_on_##signature(struct call call, CUDA_UNWRAP parameters)                         \
    {                                                                                              \
        CUcontext new = before_launch();                                                           \
        return after_launch(new, CUDA_REAL(call, signature) arguments);                            \
    }
#define DEFINE_LAUNCH(signature)                                                                   \
    CUDA_APPLY(DEFINE_LAUNCH_WITH, signature, CUDA_SIGNATURE_##signature)
CUDA_LAUNCH_SIGNATURES(DEFINE_LAUNCH)
