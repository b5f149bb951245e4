#include "cuda/instrument/link.h"

#include "base/file.h"
#include "core/config.h"
#include "cuda/instrument/origins.h"

static struct origin *origin_of(CUresult result, CUlinkState link)
{
    return !result && config_get()->instrument ? origins_pending(link) : NULL;
}

/* The options are read first, since the driver writes to some of them. */
CUresult cuda_on_link_create(struct call call, unsigned count, CUjit_option *options, void **values,
                             CUlinkState *link)
{
    struct jit_options chosen = {0};
    struct origin *origin;
    CUresult result;

    jit_options_take(&chosen, JIT_CODE, count, options, values);
    result = CUDA_REAL(call, link_create)(count, options, values, link);
    origin = result ? NULL : origin_of(result, *link);
    if (origin)
        origin->options = chosen;
    return result;
}

static void add_input(struct origin *origin, CUjitInputType type, struct span bytes, unsigned count,
                      CUjit_option *options, void **values)
{
    struct jit_options chosen = {0};

    jit_options_take(&chosen, JIT_CODE, count, options, values);
    origin_add_input(origin, type, bytes, (struct span){0}, &chosen);
}

CUresult cuda_on_link_data(struct call call, CUlinkState link, CUjitInputType type, void *data,
                           size_t size, const char *name, unsigned count, CUjit_option *options,
                           void **values)
{
    CUresult result =
        CUDA_REAL(call, link_data)(link, type, data, size, name, count, options, values);
    struct origin *origin = origin_of(result, link);

    if (origin)
        add_input(origin, type, span_of(data, size), count, options, values);
    return result;
}

CUresult cuda_on_link_file(struct call call, CUlinkState link, CUjitInputType type,
                           const char *path, unsigned count, CUjit_option *options, void **values)
{
    CUresult result = CUDA_REAL(call, link_file)(link, type, path, count, options, values);
    struct origin *origin = origin_of(result, link);
    struct span bytes;

    if (origin) {
        origin->incomplete |= file_map(path, &bytes) != 0;
        add_input(origin, type, bytes, count, options, values);
        file_unmap(bytes);
    }
    return result;
}

CUresult cuda_on_link_complete(struct call call, CUlinkState link, void **cubin, size_t *size)
{
    CUresult result = CUDA_REAL(call, link_complete)(link, cubin, size);
    struct origin *origin = origin_of(result, link);

    if (origin && cubin && *cubin)
        origins_remember(span_of(*cubin, size ? *size : sizeof(uint32_t)), origin);
    return result;
}

CUresult cuda_on_link_destroy(struct call call, CUlinkState link)
{
    if (config_get()->instrument)
        origins_drop_pending(link);
    return CUDA_REAL(call, link_destroy)(link);
}
