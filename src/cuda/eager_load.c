#include "cuda/eager_load.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "core/config.h"
#include "core/ending.h"
#include "cuda/capture.h"
#include "cuda/idle.h"
#include "cuda/rescue_memory.h"
#include "cuda/signatures.h"

/* The driver may be waiting for the loader, whose lock our caller may hold. */
#define TURN_TIMEOUT_NS (60 * NS_PER_SECOND)

#define RETRY_NS NS_PER_SECOND

static _Atomic uint64_t retry_at; /* 0 unless a busy context has been put off. */
static _Atomic pid_t loading_in;
static atomic_uint endings;

bool eager_load_is_on(void)
{
    return config_get()->interval_ns || config_get()->rescue;
}

void eager_load_note_context_end(void)
{
    endings++;
}

static enum residency load_module(struct context_scope *scope, struct module *module)
{
    static atomic_bool warned;
    struct instance *instance = registry_instance(module, scope->context);
    struct device device = context_scope_device(scope);
    struct fault fault = {0};
    int error;

    scope->module = module;
    if (!instance || instance_read(instance, &device) || !config_get()->rescue)
        return RESIDENCY_LOADED;
    error = rescue_memory_adopt(scope, &fault);
    if (!error)
        return RESIDENCY_RESCUED;
    if (!atomic_exchange(&warned, true))
        log_warning("--rescue can keep the counts of %s only through SIGTERM and SIGINT: %s",
                    buffer_string(&module->name), fault_text(&fault, error));
    ending_catch_for_rescue();
    return RESIDENCY_LOADED;
}

/*
 * False if it stayed busy: its kernels may be waiting for this thread, so the driver must not wait
 * for them. A context that cannot be entered is reported when it is read.
 */
static bool load_into_context(const struct selection *selection, struct context *context,
                              uint64_t deadline)
{
    struct context_scope scope = {.context = context};
    bool idle = true;

    for (size_t i = 0; i < selection->modules.count; i++) {
        struct module *module = selection->modules.items[i];

        if (!module_can_be_in(context, module) || !survey_has_counters(&module->survey) ||
            registry_residency(module, context) != RESIDENCY_UNKNOWN)
            continue;
        if (!scope.stream && context_scope_enter(&scope, &(struct fault){0}))
            break;
        if (!module->context)
            idle = idle && (idle_wait(&scope, deadline, true, &(struct fault){0}) != -EBUSY ||
                            capture_is_open(scope.context));
        if (module->context || idle)
            registry_set_residency(module, context, load_module(&scope, module));
    }
    context_scope_leave(&scope);
    return idle;
}

/* One thread at a time, so that none launches a kernel whose counters another is moving. */
static bool take_turn(void)
{
    uint64_t start = clock_steady_ns();

    while (atomic_exchange(&loading_in, getpid()) == getpid()) {
        if (clock_steady_ns() - start > TURN_TIMEOUT_NS)
            return false;
        clock_back_off(start);
    }
    return true;
}

void eager_load_all(void)
{
    struct selection selection = {0};
    uint64_t deadline;
    bool done = true;

    if (!eager_load_is_on() || !take_turn())
        return;
    deadline = retry_at ? 0 : state_wait_deadline();
    registry_select(&selection, NULL, NULL);
    for (size_t i = 0; i < selection.contexts.count; i++)
        done &= load_into_context(&selection, selection.contexts.items[i], deadline);
    registry_release(&selection);
    if (!done && !retry_at)
        log_warning("newly loaded device code is left out of snapshots and --rescue until a launch "
                    "finds the GPU idle; GPUPROF_WAIT sets how long to wait for that");
    retry_at = done ? 0 : clock_steady_ns() + RETRY_NS;
    loading_in = 0;
}

/* The contexts in which this thread has launched since the last one ended. */
static _Thread_local struct {
    CUcontext contexts[8];
    unsigned count, endings;
} known __attribute__((tls_model("initial-exec")));

CUcontext eager_load_before_launch(void)
{
    CUcontext current = NULL;

    if (known.endings != endings || (retry_at && clock_steady_ns() > retry_at))
        known = (__typeof__(known)){.endings = endings};
    cuda.cuCtxGetCurrent(&current);
    for (size_t i = 0; current && i < COUNT_OF(known.contexts); i++)
        if (known.contexts[i] == current)
            return NULL;
    eager_load_all();
    return current;
}

CUresult eager_load_after_launch(CUcontext new, CUresult result)
{
    if (new && !result)
        known.contexts[known.count++ % COUNT_OF(known.contexts)] = new;
    return result;
}

#define DEFINE_LAUNCH_WITH(signature, parameters, arguments)                                       \
    CUresult cuda_on_##signature(struct call call, CUDA_UNWRAP parameters)                         \
    {                                                                                              \
        CUcontext new = eager_load_before_launch();                                                \
        return eager_load_after_launch(new, CUDA_REAL(call, signature) arguments);                 \
    }
#define DEFINE_LAUNCH(signature)                                                                   \
    CUDA_APPLY(DEFINE_LAUNCH_WITH, signature, CUDA_SIGNATURE_##signature)
CUDA_LAUNCH_SIGNATURES(DEFINE_LAUNCH)
