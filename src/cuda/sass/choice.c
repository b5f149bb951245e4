#include "cuda/sass/choice.h"

#include <errno.h>

#include "base/once.h"
#include "cuda/instrument/filter.h"
#include "ptx/parse/module.h"
#include "sass/code.h"

static struct process_lock guard;
static struct set kernels_of_libraries;

struct filters choice_filters(void)
{
    struct filters filters = filter_settings();

    filters.kernels = filters.kernels ? filters.kernels : "*";
    filters.libraries = filters.libraries ? filters.libraries : "*";
    return filters;
}

static bool chooses_libraries(void)
{
    struct filters filters = choice_filters();

    return strcmp(filters.libraries, "*") != 0 || filters.skipped_libraries;
}

bool choice_is_narrowed(void)
{
    struct filters filters = choice_filters();

    return strcmp(filters.kernels, "*") != 0 || filters.skipped_kernels || chooses_libraries();
}

static void lock(void)
{
    process_lock(&guard, &kernels_of_libraries, sizeof(kernels_of_libraries));
}

static int add_kernel(struct span symbol)
{
    long at;

    lock();
    at = set_add(&kernels_of_libraries, symbol);
    process_unlock(&guard);
    return at < 0 ? -ENOMEM : 0;
}

static int add_from_cubin(struct span cubin, struct fault *fault)
{
    struct sass_code code = {0};
    int error = sass_code_open(&code, cubin, fault);

    for (size_t i = 0; !error && i < code.functions.count; i++)
        if (code.functions.items[i].is_kernel)
            error = add_kernel(code.functions.items[i].name);
    sass_code_close(&code);
    return error;
}

static int add_from_ptx(struct span text, struct fault *fault)
{
    struct ptx_module module = {0};
    int error = ptx_parse(&module, span_until_nul(text), fault);

    for (size_t i = 0; !error && i < module.functions.count; i++)
        if (module.functions.items[i].is_kernel)
            error = add_kernel(module.functions.items[i].name);
    ptx_module_free(&module);
    return error;
}

int choice_add_kernels(const struct image *image, struct fault *fault)
{
    if (!chooses_libraries())
        return 0;
    return (image->format == IMAGE_PTX ? add_from_ptx : add_from_cubin)(image->bytes, fault);
}

bool choice_wants_kernel(struct span symbol)
{
    struct filters filters = choice_filters();
    bool wanted = filters_want_kernel(&filters, symbol);

    if (wanted && chooses_libraries()) {
        lock();
        wanted = set_find(&kernels_of_libraries, symbol) >= 0;
        process_unlock(&guard);
    }
    return wanted;
}
