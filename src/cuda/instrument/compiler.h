/*
 * One copy of a library that compiles or links at run time: NVRTC or nvJitLink. A process may hold
 * several versions of each, and a hook must go on to the one that its caller meant.
 */
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"

#define COMPILER_MOST_FUNCTIONS 12
/* How many copies of one library dlsym() can give out hooks for. */
#define COMPILER_LOOKED_UP(X) X(0) X(1) X(2) X(3) X(4) X(5)
#define COMPILER_LOOKED_UP_COUNT 6

/* A zeroed one has not been opened. Any of its functions may be missing. */
struct compiler {
    atomic_int state;
    void *functions[COMPILER_MOST_FUNCTIONS]; /* In the order of its kind's names. */
};

struct compiler_kind {
    const char *const *names; /* The hooked ones first. */
    size_t count, hooked;
    void *const (*hooks)[COMPILER_MOST_FUNCTIONS]; /* For each of `looked_up`. */
    struct compiler looked_up[COMPILER_LOOKED_UP_COUNT];
};

/*
 * Fills in the copy that a program was linked with. Its symbols have the version `soname`. With a
 * `suffix` such as "_13_0", they are also spelt __NAME_13_0, as nvJitLink's header has them.
 */
const struct compiler *compiler_linked(const struct compiler_kind *kind, struct compiler *compiler,
                                       const char *soname, const char *suffix, const void *caller);

/* Whether the name is of a hooked function, in either spelling. Calls no libc function. */
bool compiler_hooks_name(const struct compiler_kind *kind, const char *name);

/* The hook for `real`, which dlsym() found for `name`; or `real`, if it cannot have one. */
void *compiler_hook(struct compiler_kind *kind, const char *name, void *real);

/*
 * Fills the empty `bytes` with a result, through the function at `position`, which gives its size,
 * and the next, which gives its bytes. It stays empty if there is none.
 */
void compiler_fetch(const struct compiler *compiler, size_t position, void *work,
                    struct buffer *bytes);

#define COMPILER_UNWRAP(...) __VA_ARGS__

/* A hook that calls on_NAME(compiler, caller, ARGUMENT...). */
#define COMPILER_DEFINE_HOOK(symbol, compiler, name, parameters, arguments)                        \
    int symbol parameters                                                                          \
    {                                                                                              \
        const void *caller = __builtin_return_address(0);                                          \
        return on_##name(compiler, caller, COMPILER_UNWRAP arguments);                             \
    }

/* Defines the hooks for dlsym(), and `table` of them. The file has defined HOOKS, and KIND. */
#define COMPILER_DEFINE_LOOKED_UP(table)                                                           \
    COMPILER_LOOKED_UP(COMPILER_LOOKED_UP_HOOKS)                                                   \
    static void *const table[][COMPILER_MOST_FUNCTIONS] = {COMPILER_LOOKED_UP(COMPILER_HOOK_ROW)}
#define COMPILER_LOOKED_UP_HOOKS(copy) HOOKS(COMPILER_LOOKED_UP_HOOK, copy)
#define COMPILER_LOOKED_UP_HOOK(copy, name, parameters, arguments)                                 \
    static COMPILER_DEFINE_HOOK(looked_up_##name##copy, &KIND.looked_up[copy], name, parameters,   \
                                arguments)
#define COMPILER_HOOK_ROW(copy) {HOOKS(COMPILER_HOOK_ENTRY, copy)},
#define COMPILER_HOOK_ENTRY(copy, name, parameters, arguments) looked_up_##name##copy,

/* It answers the programs that were linked with that version alone: see preload/versions.map. */
#define COMPILER_EXPORT_HOOK(symbol, exported, compiler, name, parameters, arguments)              \
    __attribute__((visibility("default"))) int symbol parameters;                                  \
    __asm__(".symver " #symbol ", " exported);                                                     \
    COMPILER_DEFINE_HOOK(symbol, compiler, name, parameters, arguments)
