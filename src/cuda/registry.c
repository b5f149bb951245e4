#include "cuda/registry.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/once.h"

/* Beyond the time that a reader may wait for kernels. */
#define READER_PATIENCE_NS (20 * NS_PER_SECOND)

static struct process_lock guard;
static struct {
    ARRAY(struct context *) contexts;
    ARRAY(struct module *) modules;
    size_t deferred;
    bool knows_devices;
    CUcontext missed; /* Could not be recorded, and must not pass for a primary one. */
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
        if (all.contexts.items[i]->handle == handle && !all.contexts.items[i]->use.closed)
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
    if (context)
        context->use.pins++;
    unlock();
    return context;
}

struct context *registry_pin_primary(CUdevice device)
{
    uint64_t start = clock_steady_ns(), deadline = core_deadline() + READER_PATIENCE_NS;
    struct context *context;

    lock();
    context = find_primary(device);
    /* One life must have ended in our records before the next begins in the driver. */
    while (context && context->use.closed)
        if (!wait_a_little(start, deadline))
            context = NULL;
    if (context)
        context->use.pins++;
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
            !module->use.closed && !module->deferred_unload) {
            found = module;
            found->use.pins++;
        }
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

        if (module->deferred_unload && !module->use.closed && !module->use.pins) {
            found = module;
            found->use.pins++;
        }
    }
    unlock();
    return found;
}

void registry_unpin(struct pinnable *use)
{
    lock();
    use->pins--;
    unlock();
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

        if (!candidate->use.closed && (!context || candidate == context)) {
            candidate->use.pins++;
            selection->contexts.items[selection->contexts.count++] = candidate;
        }
    }
    for (size_t i = 0; i < (module ? 1 : all.modules.count); i++) {
        struct module *candidate = module ? module : all.modules.items[i];

        if (!candidate->use.closed &&
            (!context || !candidate->context || candidate->context == context)) {
            candidate->use.pins++;
            selection->modules.items[selection->modules.count++] = candidate;
        }
    }
    unlock();
    return error;
}

void registry_release(struct selection *selection)
{
    lock();
    for (size_t i = 0; i < selection->contexts.count; i++)
        selection->contexts.items[i]->use.pins--;
    for (size_t i = 0; i < selection->modules.count; i++)
        selection->modules.items[i]->use.pins--;
    unlock();
    free(selection->contexts.items);
    free(selection->modules.items);
}

static struct residence *find_residence(const struct module *module, const struct context *context)
{
    for (size_t i = 0; i < module->residences.count; i++)
        if (module->residences.items[i].context == context)
            return &module->residences.items[i];
    return NULL;
}

enum footing registry_footing(const struct module *module, const struct context *context)
{
    const struct residence *residence;
    enum footing footing;

    lock();
    residence = find_residence(module, context);
    footing = residence ? residence->footing : FOOTING_NONE;
    unlock();
    return footing;
}

void registry_set_footing(struct module *module, const struct context *context,
                          enum footing footing)
{
    struct residence *residence;

    lock();
    residence = find_residence(module, context);
    if (residence)
        residence->footing = footing;
    unlock();
}

struct instance *registry_instance(struct module *module, struct context *context)
{
    const char *name = buffer_string(&module->name);
    struct instance *fresh = core_instance_new(TRIPLE_NVPTX, name, &module->survey), *instance;
    const struct residence *known;

    lock();
    known = find_residence(module, context);
    instance = known ? known->instance : NULL;
    if (!instance && fresh &&
        array_push(&module->residences, (struct residence){context, fresh, FOOTING_NONE}))
        instance = fresh;
    unlock();
    if (instance != fresh)
        core_instance_free(fresh);
    if (!instance)
        core_skip(name, "out of memory");
    return instance;
}

static atomic_bool abandoned;

void registry_abandon(void)
{
    abandoned = true;
}

bool registry_close(struct pinnable *use)
{
    uint64_t start = clock_steady_ns(), deadline = core_deadline() + READER_PATIENCE_NS;
    bool sole;

    lock();
    if (use->closed || abandoned) { /* Another teardown is waiting for our pin. */
        unlock();
        return false;
    }
    use->closed = true;
    while (use->pins > 1 && wait_a_little(start, deadline))
        continue;
    sole = use->pins == 1;
    use->closed = sole;
    use->pins -= sole;
    unlock();
    return sole;
}

void registry_reopen(struct pinnable *use)
{
    lock();
    use->closed = false;
    unlock();
}

static void remove_module_at(size_t index)
{
    struct module *module = all.modules.items[index];

    all.modules.items[index] = all.modules.items[--all.modules.count];
    all.deferred -= module->deferred_unload != NULL;
    for (size_t i = 0; i < module->residences.count; i++)
        core_instance_free(module->residences.items[i].instance);
    free(module->residences.items);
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

static void evict(struct module *module, const struct context *context)
{
    for (size_t i = 0; i < module->residences.count; i++) {
        if (module->residences.items[i].context == context) {
            core_instance_free(module->residences.items[i].instance);
            module->residences.items[i] = module->residences.items[--module->residences.count];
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

        evict(module, context);
        if (module->context != context)
            continue;
        if (module->use.pins || module->use.closed) {
            /* Whoever has it will not read it; closed, it is never selected or found again. */
            module->use.closed = true;
            still_named = true;
        } else {
            remove_module_at(i);
        }
    }
    if (!context->handle) {
        context->use.closed = false;
        context->retains = 0;
    } else if (!still_named) {
        for (size_t i = 0; i < all.contexts.count; i++)
            if (all.contexts.items[i] == context)
                all.contexts.items[i] = all.contexts.items[--all.contexts.count];
        free(context);
    }
    unlock();
}
