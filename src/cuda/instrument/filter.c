#include "cuda/instrument/filter.h"

#include "core/config.h"

struct filters filter_settings(void)
{
    return (struct filters){
        config_variable("GPUPROF_KERNELS"), config_variable("GPUPROF_SKIP_KERNELS"),
        config_variable("GPUPROF_LIBRARIES"), config_variable("GPUPROF_SKIP_LIBRARIES")};
}

bool filter_wants_kernel(struct span symbol)
{
    struct filters filters = filter_settings();

    return filters_want_kernel(&filters, symbol);
}

bool filter_wants_library(const char *path)
{
    struct filters filters = filter_settings();

    return filters_want_library(&filters, path);
}
