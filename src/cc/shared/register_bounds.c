#include "cc/shared/register_bounds.h"

#include "image/cubin.h"

struct restoration {
    struct buffer *cubin;
    struct ptx_options options;
    const struct span *plain;
    size_t plain_count;
};

struct bound_search {
    const char *kernel;
    unsigned bound;
};

static int find_bound(const struct cubin_function *function, void *context)
{
    struct bound_search *search = context;

    if (!function->register_bound || strcmp(function->name, search->kernel) != 0)
        return 0;
    search->bound = function->register_bound;
    return 1;
}

static int restore_bound(const struct cubin_function *function, void *context)
{
    const struct restoration *restoration = context;
    struct bound_search plain = {function->name, function->register_bound};
    uint16_t bound;

    if (!function->register_bound)
        return 0;
    if (ptx_limit_of(&restoration->options, span_of_string(function->name)).registers)
        for (size_t i = 0; i < restoration->plain_count; i++)
            cubin_each_function(restoration->plain[i], find_bound, &plain, &(struct fault){0});
    bound = fit_register_ceiling(plain.bound);
    memcpy(restoration->cubin->data + function->register_bound_at, &bound, sizeof(bound));
    return 0;
}

int register_bounds_restore(struct buffer *cubin, const struct fit *fit, const struct span *plain,
                            size_t plain_count, struct fault *fault)
{
    return cubin_each_function(buffer_span(cubin), restore_bound,
                               &(struct restoration){cubin, fit_options(fit), plain, plain_count},
                               fault);
}
