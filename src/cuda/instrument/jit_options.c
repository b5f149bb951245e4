#include "cuda/instrument/jit_options.h"

#include <stdbool.h>

/* CU_JIT_SPLIT_COMPILE, which older headers lack. */
#define LAST_KNOWN_OPTION 34

static bool is_report(CUjit_option name)
{
    return (name >= CU_JIT_WALL_TIME && name <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) ||
           name == CU_JIT_LOG_VERBOSE;
}

static bool is_plain_number(CUjit_option name)
{
    return !(name >= CU_JIT_GLOBAL_SYMBOL_NAMES && name <= CU_JIT_GLOBAL_SYMBOL_COUNT) &&
           !(name >= CU_JIT_REFERENCED_KERNEL_NAMES && name <= CU_JIT_REFERENCED_VARIABLE_COUNT) &&
           name <= LAST_KNOWN_OPTION;
}

static unsigned position_of(const struct jit_options *options, CUjit_option name)
{
    unsigned at = 0;

    while (at < options->count && options->names[at] != name)
        at++;
    return at;
}

void jit_options_set(struct jit_options *options, CUjit_option name, void *value)
{
    unsigned at = position_of(options, name);

    if (at == JIT_MOST_OPTIONS) {
        options->unrepeatable = name;
        return;
    }
    options->count += at == options->count;
    options->names[at] = name;
    options->values[at] = value;
}

void jit_options_take(struct jit_options *options, unsigned choice, unsigned count,
                      const CUjit_option *names, void *const *values)
{
    for (unsigned i = 0; names && values && i < count; i++) {
        /* Taking the target from the context is the default, and the only way to load anyway. */
        if (!(choice & (is_report(names[i]) ? JIT_REPORTS : JIT_CODE)) ||
            names[i] == CU_JIT_TARGET_FROM_CUCONTEXT)
            continue;
        if (!is_plain_number(names[i]))
            options->unrepeatable = names[i];
        jit_options_set(options, names[i], values[i]);
    }
}

void jit_options_give_back(const struct jit_options *options, unsigned count,
                           const CUjit_option *names, void **values)
{
    for (unsigned i = 0; names && values && i < count; i++) {
        unsigned at = position_of(options, names[i]);

        /* The program's array may be read-only if it has no option that the driver writes to. */
        if (at < options->count && values[i] != options->values[at] &&
            (is_report(names[i]) || names[i] == CU_JIT_THREADS_PER_BLOCK))
            values[i] = options->values[at];
    }
}
