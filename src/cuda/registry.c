#include "cuda/registry.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/once.h"
#include "core/status.h"

/* Beyond the time that a reader may wait for kernels. */
#define READER_TIMEOUT_NS (20 * NS_PER_SECOND)

static struct process_lock guard;
static struct {
    ARRAY(struct context *) contexts;
    ARRAY(struct module *) modules;
    size_t deferred;
    bool knows_devices;
    CUcontext
        missed; /* A context that memory did not suffice for. It must not pass for a primary one. */
} all;

/* A forked child cannot use its parent's contexts. */
static void lock(void)
{
    process_lock(&guard, &all, sizeof(all));
}

static void unlock(void)
{
    process_unlock(&guard);
}

/* Called with the lock. False once it is too late. */
static bool wait_a_little(uint64_t start, uint64_t deadline)
{
    unlock();
    clock_back_off(start);
    lock();
    return clock_steady_ns() < deadline;
}

static struct context *new_context(CUcontext handle, CUdevice device)
{
    struct context *context = calloc(1, sizeof(*context));

    if (!context || !array_push(&all.contexts, context)) {
        free(context);
        return NULL;
    }
    context->handle = handle;
    context->device = device;
    return context;
}

static struct context *find_context(CUcontext handle)
{
    for (size_t i = 0; handle && i < all.contexts.count; i++)
        if (all.contexts.items[i]->handle == handle && !pin_is_closed(&all.contexts.items[i]->pins))
            return all.contexts.items[i];
    return NULL;
}

static struct context *find_primary(CUdevice device)
{
    for (size_t i = 0; i < all.contexts.count; i++)
        if (!all.contexts.items[i]->handle && all.contexts.items[i]->device == device)
            return all.contexts.items[i];
    return new_context(NULL, device);
}

int registry_add_context(CUcontext handle, CUdevice device)
{
    struct context *context;

    lock();
    context = new_context(handle, device);
    if (!context || all.missed == handle)
        all.missed = context ? NULL : handle;
    unlock();
    return context ? 0 : -ENOMEM;
}

int registry_add_module(void *handle, CUcontext current, CUdevice device, struct survey *survey,
                        const char *name)
{
    struct module *module = calloc(1, sizeof(*module));
    bool added, missed;

    if (!module)
        return -ENOMEM;
    module->handle = handle;
    module->survey = *survey;
    buffer_append_string(&module->name, name);

    lock();
    missed = current && current == all.missed;
    /* A context that we did not see created is the primary one, or a green context inside it. */
    if (current && !missed && !(module->context = find_context(current)))
        module->context = find_primary(device);
    added =
        !module->name.failed && (module->context || !current) && array_push(&all.modules, module);
    unlock();

    if (added) {
        *survey = (struct survey){0};
        return 0;
    }
    buffer_free(&module->name);
    free(module);
    return missed ? 0 : -ENOMEM; /* The loss of the whole context has been reported. */
}

struct context *registry_pin_context(CUcontext handle)
{
    struct context *context;

    lock();
    context = find_context(handle);
    if (context && !pin_acquire(&context->pins))
        context = NULL;
    unlock();
    return context;
}

struct context *registry_pin_primary(CUdevice device)
{
    uint64_t start = clock_steady_ns(), deadline = state_wait_deadline() + READER_TIMEOUT_NS;
    struct context *context;

    lock();
    context = find_primary(device);
    /* A context that is being torn down must leave our records before the driver restarts it. */
    while (context && !pin_acquire(&context->pins))
        if (!wait_a_little(start, deadline))
            context = NULL;
    unlock();
    return context;
}

struct module *registry_pin_module(const void *handle, bool library)
{
    struct module *found = NULL;

    lock();
    for (size_t i = all.modules.count; !found && i-- > 0;) {
        struct module *module = all.modules.items[i];

        if (module->handle == handle && (module->context == NULL) == library &&
            !module->deferred_unload && pin_acquire(&module->pins))
            found = module;
    }
    unlock();
    return found;
}

struct module *registry_pin_deferred(void)
{
    struct module *found = NULL;

    lock();
    for (size_t i = 0; all.deferred && !found && i < all.modules.count; i++) {
        struct module *module = all.modules.items[i];

        if (module->deferred_unload && pin_is_idle(&module->pins) && pin_acquire(&module->pins))
            found = module;
    }
    unlock();
    return found;
}

void registry_note_if_running(CUdevice device)
{
    struct context *primary;

    lock();
    primary = find_primary(device);
    if (primary && (primary->was_running || !pin_acquire(&primary->pins)))
        primary = NULL;
    unlock();
    if (!primary)
        return;
    if (cuda_primary_state(device) == PRIMARY_RUNNING)
        primary->was_running = true;
    pin_release(&primary->pins);
}

int registry_count_retains(struct context *context, int change)
{
    int before;

    lock();
    before = context->retains;
    context->retains = before + change > 0 ? before + change : 0;
    unlock();
    return before;
}

void registry_defer(struct module *module, void *unload)
{
    lock();
    all.deferred += !module->deferred_unload;
    module->deferred_unload = unload;
    unlock();
}

/* The runtime can start a primary context without a call that we see. */
static int learn_devices(void)
{
    int count = 0, error;
    bool known;

    lock();
    known = all.knows_devices || !all.modules.count;
    unlock();
    if (known)
        return 0;
    error = cuda_check(cuda.cuDeviceGetCount(&count), "count the devices", &(struct fault){0});
    for (int ordinal = 0; !error && ordinal < count; ordinal++) {
        CUdevice device = 0;

        error = cuda_check(cuda.cuDeviceGet(&device, ordinal), "find a device", &(struct fault){0});
        lock();
        if (!error && !find_primary(device))
            error = -ENOMEM;
        unlock();
    }
    lock();
    all.knows_devices = !error;
    unlock();
    return error;
}

int registry_select(struct selection *selection, struct module *module, struct context *context)
{
    int error = learn_devices();

    if (module && module->context)
        context = module->context;
    lock();
    if (!array_reserve(&selection->contexts, all.contexts.count) ||
        !array_reserve(&selection->modules, module ? 1 : all.modules.count)) {
        unlock();
        return -ENOMEM;
    }
    for (size_t i = 0; i < all.contexts.count; i++) {
        struct context *candidate = all.contexts.items[i];

        if ((!context || candidate == context) && pin_acquire(&candidate->pins))
            selection->contexts.items[selection->contexts.count++] = candidate;
    }
    for (size_t i = 0; i < (module ? 1 : all.modules.count); i++) {
        struct module *candidate = module ? module : all.modules.items[i];

        if ((!context || !candidate->context || candidate->context == context) &&
            pin_acquire(&candidate->pins))
            selection->modules.items[selection->modules.count++] = candidate;
    }
    unlock();
    return error;
}

void registry_release(struct selection *selection)
{
    for (size_t i = 0; i < selection->contexts.count; i++)
        pin_release(&selection->contexts.items[i]->pins);
    for (size_t i = 0; i < selection->modules.count; i++)
        pin_release(&selection->modules.items[i]->pins);
    free(selection->contexts.items);
    free(selection->modules.items);
}

static struct module_instance *find_instance(const struct module *module,
                                             const struct context *context)
{
    for (size_t i = 0; i < module->instances.count; i++)
        if (module->instances.items[i].context == context)
            return &module->instances.items[i];
    return NULL;
}

enum residency registry_residency(const struct module *module, const struct context *context)
{
    const struct module_instance *module_instance;
    enum residency residency;

    lock();
    module_instance = find_instance(module, context);
    residency = module_instance ? module_instance->residency : RESIDENCY_UNKNOWN;
    unlock();
    return residency;
}

void registry_set_residency(struct module *module, const struct context *context,
                            enum residency residency)
{
    struct module_instance *module_instance;

    lock();
    module_instance = find_instance(module, context);
    if (module_instance)
        module_instance->residency = residency;
    unlock();
}

struct instance *registry_instance(struct module *module, struct context *context)
{
    const char *name = buffer_string(&module->name);
    struct instance *fresh = instance_new(TRIPLE_NVPTX, name, &module->survey), *instance;
    const struct module_instance *known;

    lock();
    known = find_instance(module, context);
    instance = known ? known->instance : NULL;
    if (!instance && fresh &&
        array_push(&module->instances, (struct module_instance){context, fresh, RESIDENCY_UNKNOWN}))
        instance = fresh;
    unlock();
    if (instance != fresh)
        instance_free(fresh);
    if (!instance)
        status_skip(name, "out of memory");
    return instance;
}

bool registry_is_stuck(const struct context *context)
{
    uint64_t deadline = context->read_deadline;

    return deadline && clock_steady_ns() >= deadline;
}

static bool close_record(struct pins *pins)
{
    return pin_close(pins, state_wait_deadline() + READER_TIMEOUT_NS);
}

bool registry_close_module(struct module *module)
{
    bool stuck = false;

    lock();
    for (size_t i = 0; i < all.contexts.count; i++)
        stuck |= module_can_be_in(all.contexts.items[i], module) &&
                 registry_is_stuck(all.contexts.items[i]);
    unlock();
    return !stuck && close_record(&module->pins);
}

bool registry_close_context(struct context *context)
{
    return !registry_is_stuck(context) && close_record(&context->pins);
}

static void remove_module_at(size_t index)
{
    struct module *module = all.modules.items[index];

    all.modules.items[index] = all.modules.items[--all.modules.count];
    all.deferred -= module->deferred_unload != NULL;
    for (size_t i = 0; i < module->instances.count; i++)
        instance_free(module->instances.items[i].instance);
    free(module->instances.items);
    survey_free(&module->survey);
    buffer_free(&module->name);
    free(module);
}

void registry_remove_module(struct module *module)
{
    lock();
    for (size_t i = all.modules.count; i-- > 0;) {
        if (all.modules.items[i] == module) {
            remove_module_at(i);
            break;
        }
    }
    unlock();
}

static void remove_instance(struct module *module, const struct context *context)
{
    for (size_t i = 0; i < module->instances.count; i++) {
        if (module->instances.items[i].context == context) {
            instance_free(module->instances.items[i].instance);
            module->instances.items[i] = module->instances.items[--module->instances.count];
            return;
        }
    }
}

void registry_remove_context(struct context *context)
{
    bool still_named = false;

    lock();
    for (size_t i = all.modules.count; i-- > 0;) {
        struct module *module = all.modules.items[i];

        remove_instance(module, context);
        if (module->context != context)
            continue;
        if (pin_close_now(&module->pins))
            remove_module_at(i);
        else /* Whoever has it will not read it; closed, it is never selected or found again. */
            still_named = true;
    }
    if (!context->handle) {
        context->was_running = false;
        pin_reopen(&context->pins);
        context->retains = 0;
    } else if (!still_named) {
        for (size_t i = 0; i < all.contexts.count; i++)
            if (all.contexts.items[i] == context)
                all.contexts.items[i] = all.contexts.items[--all.contexts.count];
        free(context);
    }
    unlock();
}
