/*
 * The live contexts, and the loaded modules and libraries that are counted. One
 * whose survey has no counters is counted by cuda/sass.
 *
 * Its lock is never held across a driver call. Instead a reader pins what it uses, and a teardown
 * first reads, then closes its record: that stops new pins and waits for the old ones to go.
 */
#pragma once

#include "base/pin.h"
#include "core/instance.h"
#include "cuda/driver.h"

/* A device's primary context has one record for good; it is emptied when the context ends. */
struct context {
    struct pins pins;
    CUcontext handle; /* NULL for a primary context. */
    CUdevice device;
    int retains;             /* Those that we saw: never more than the driver has. */
    atomic_bool was_running; /* A primary one has been seen to run, and not yet to end. */
    atomic_int capture_preventers;
    /* The steady time after which a read that the driver may block counts as stuck, or 0. */
    _Atomic uint64_t read_deadline;
};

/* What cuda/eager_load.h has done with a module in one context. */
enum residency {
    RESIDENCY_UNKNOWN,
    RESIDENCY_LOADED,
    RESIDENCY_RESCUED, /* It counts in areas (cuda/rescue_memory.h). */
};

struct module {
    struct pins pins;
    void *handle;
    struct context *context; /* NULL for a library, which has an instance in every context. */
    struct survey survey;
    struct buffer name;
    void *deferred_unload; /* The driver's function, once the program has asked for it. */
    ARRAY(struct module_instance {
        struct context *context;
        struct instance *instance;
        enum residency residency;
    })
    instances;
};

static inline bool module_can_be_in(const struct context *context, const struct module *module)
{
    return !module->context || module->context == context;
}

/* Pinned records. */
struct selection {
    ARRAY(struct context *) contexts;
    ARRAY(struct module *) modules;
};

int registry_add_context(CUcontext handle, CUdevice device);
/* Takes over `survey` if it succeeds. `current` is NULL for a library. */
int registry_add_module(void *handle, CUcontext current, CUdevice device, struct survey *survey,
                        const char *name);

/* These give the record pinned, or NULL. */
struct context *registry_pin_context(CUcontext handle);
struct context *registry_pin_primary(CUdevice device);
struct module *registry_pin_module(const void *handle, bool library);
struct module *registry_pin_deferred(void);

/* Sets `was_running` if the device's primary context runs. It waits for no teardown. */
void registry_note_if_running(CUdevice device);

/* Adds `change` to the retains that we know of. Gives the number before. */
int registry_count_retains(struct context *context, int change);
void registry_defer(struct module *module, void *unload);

/* Pins all that must be read to have every count of `module` or `context`; NULL means any. */
int registry_select(struct selection *selection, struct module *module, struct context *context);
void registry_release(struct selection *selection);

/* The module and the context are pinned. NULL, after a message, if memory ran out. */
struct instance *registry_instance(struct module *module, struct context *context);

/* The module and the context are pinned. Setting needs registry_instance() first. */
enum residency registry_residency(const struct module *module, const struct context *context);
void registry_set_residency(struct module *module, const struct context *context,
                            enum residency residency);

/* Whether a reader is blocked in the driver, and holds its pins until a kernel ends. */
bool registry_is_stuck(const struct context *context);

/*
 * These trade the caller's pin for sole use. False, leaving it pinned, if others keep theirs too
 * long, or at once if one of them is stuck.
 */
bool registry_close_module(struct module *module);
bool registry_close_context(struct context *context);
/* These take a closed record, once its teardown has happened. If it failed, pin_reopen() it. */
void registry_remove_module(struct module *module);
void registry_remove_context(struct context *context);
