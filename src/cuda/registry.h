/*
 * The live contexts, and the loaded modules and libraries that have counters.
 *
 * No lock is held across a driver call. Instead a reader pins what it uses, and a teardown first
 * reads, then closes its record: that stops new pins and waits for the old ones to go.
 */
#pragma once

#include "core/core.h"
#include "cuda/driver.h"

struct pinnable {
    unsigned pins;
    bool closed;
};

/* A device's primary context has one record for good; it is emptied when the context ends. */
struct context {
    struct pinnable use;
    CUcontext handle; /* NULL for a primary context. */
    CUdevice device;
    int retains; /* Those that we saw: never more than the driver has. */
};

/* How far cuda/settle.h has come with a module in one context. */
enum footing {
    FOOTING_NONE,
    FOOTING_SETTLED,
    FOOTING_HELD, /* It counts in slots (cuda/slots.h). */
};

struct module {
    struct pinnable use;
    void *handle;
    struct context *context; /* NULL for a library, which has an instance in every context. */
    struct survey survey;
    struct buffer name;
    void *deferred_unload; /* The driver's function, once the program has asked for it. */
    ARRAY(struct residence {
        struct context *context;
        struct instance *instance;
        enum footing footing;
    })
    residences;
};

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
void registry_unpin(struct pinnable *use);

/* Adds `change` to the retains that we know of. Gives the number before. */
int registry_count_retains(struct context *context, int change);
void registry_defer(struct module *module, void *unload);

/* Pins all that must be read to have every count of `module` or `context`; NULL means any. */
int registry_select(struct selection *selection, struct module *module, struct context *context);
void registry_release(struct selection *selection);

/* Both are pinned. NULL, after a message, if memory ran out. */
struct instance *registry_instance(struct module *module, struct context *context);

/* Both are pinned. It can be set once there is an instance. */
enum footing registry_footing(const struct module *module, const struct context *context);
void registry_set_footing(struct module *module, const struct context *context,
                          enum footing footing);

/* Trades the caller's pin for sole use. False, leaving it pinned, if others keep theirs too long.
 */
bool registry_close(struct pinnable *use);
/* A reader will never let go, so from now on registry_close() fails at once. */
void registry_abandon(void);
/* The teardown did not happen. */
void registry_reopen(struct pinnable *use);
/* It did. These take a closed record. */
void registry_remove_module(struct module *module);
void registry_remove_context(struct context *context);
