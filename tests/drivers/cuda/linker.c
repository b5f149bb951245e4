/* The driver's linker. What it calls a cubin is the joined PTX, which the loads accept. */
#include "tests/drivers/cuda/driver.h"

struct CUlinkState_st {
    struct handle handle;
    struct buffer ptx;
};

static void release(void *object)
{
    buffer_free(&((CUlinkState)object)->ptx);
}

static CUresult check(CUlinkState state)
{
    return handle_is(state, HANDLE_LINK) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *state)
{
    CUresult status = ENTER(NEEDS_CONTEXT);

    (void)count, (void)options, (void)values;
    if (!status)
        *state = handle_new(HANDLE_LINK, sizeof(**state), NULL, release);
    return driver_leave(status);
}

CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values)
{
    struct program program = {0};
    CUresult status = ENTER(NEEDS_INIT) ?: check(state) ?: program_read(data, &program);

    (void)type, (void)size, (void)name, (void)count, (void)options, (void)values;
    if (!status)
        buffer_printf(&state->ptx, "%s\n", buffer_string(&program.ptx));
    program_free(&program);
    return driver_leave(status);
}

CUresult cuLinkComplete(CUlinkState state, void **image, size_t *size)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check(state);
    struct sim_module *code;
    struct fault fault;

    if (status)
        return driver_leave(status);
    code = sim_load(&(struct span){state->ptx.data, state->ptx.size}, 1, &fault);
    status = code ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
    sim_unload(code);
    *image = state->ptx.data;
    if (size)
        *size = state->ptx.size + 1;
    return driver_leave(status);
}

CUresult cuLinkDestroy(CUlinkState state)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check(state);

    if (!status)
        handle_free(state);
    return driver_leave(status);
}
