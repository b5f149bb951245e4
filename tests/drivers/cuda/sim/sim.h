/*
 * A PTX interpreter with 32-lane warps. It shares no code with src/ptx, so it can judge it.
 * Device addresses are host addresses. Registers and stacks start as garbage, every access is
 * checked, and a barrier or shuffle that can never complete is an error, not a hang.
 */
#pragma once

#include <stdatomic.h>

#include "base/fault.h"
#include "base/span.h"

struct sim_module;
struct sim_function;

/* Links the texts and gives each global an allocation of its own. NULL, with a fault, if bad. */
struct sim_module *sim_load(const struct span *texts, size_t count, struct fault *fault);
void sim_unload(struct sim_module *module);

/* These find local symbols too. NULL if absent. */
void *sim_global(const struct sim_module *module, const char *name, size_t *size);
const struct sim_function *sim_kernel(const struct sim_module *module, const char *name);

/* The size of a kernel's parameter, or 0 past the last. */
size_t sim_parameter_size(const struct sim_function *kernel, size_t index);

/* Fields left zero take defaults; a dimension of 0 means 1. */
struct sim_launch {
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    void **arguments; /* As for cuLaunchKernel. */
    /*
     * With 0, lanes reconverge as early as they can. Any other value also splits and reorders
     * them at random, as independent thread scheduling allows.
     */
    uint64_t seed;
    uint64_t step_limit; /* Warp instructions; 0 for no limit. */
    const atomic_bool *cancel;
};

/*
 * -EFAULT: a bad address. -EINTR: a trap. -EDEADLK. -ETIME: the step limit. -ECANCELED.
 * -ENOSYS: an instruction that is not modelled.
 */
int sim_run(const struct sim_function *kernel, const struct sim_launch *launch,
            struct fault *fault);

/* Kernels may touch only memory from sim_allocate(), which is zeroed, or given to sim_map(). */
void *sim_allocate(size_t size);
void sim_free(void *start);
void sim_map(void *start, size_t size);
void sim_unmap(void *start);

/* The allocation that holds all of the range; its data is NULL if none does. */
struct span sim_find(uint64_t address, uint64_t size);

/* A copy that may overlap in time with a running kernel. */
void sim_copy(void *to, const void *from, size_t size);

_Noreturn void sim_give_up(void);

/* Test code has no use for running on without memory. */
#define sim_must(succeeded) ((succeeded) ? (void)0 : sim_give_up())
