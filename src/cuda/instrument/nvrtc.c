#include "cuda/instrument/nvrtc.h"

#include <stdlib.h>

#include "core/config.h"
#include "core/hook.h"
#include "cuda/driver.h"
#include "cuda/instrument/origins.h"

/* nvrtc.h is not part of every toolkit. Each of these returns 0 for success. */
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(CreateProgram) X(CompileProgram) X(GetPTXSize) X(GetPTX) X(GetCUBINSize) X(GetCUBIN)

static struct {
    int (*CreateProgram)(void **program, const char *source, const char *name, int header_count,
                         const char *const *headers, const char *const *header_names);
    int (*CompileProgram)(void *program, int count, const char *const *options);
    int (*GetPTXSize)(void *program, size_t *size);
    int (*GetPTX)(void *program, char *bytes);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *bytes);
} nvrtc;

#define NVRTC_NAME(name) "nvrtc" #name,
static const char *const names[] = {NVRTC_FUNCTIONS(NVRTC_NAME)};

static int create_program(void **program, const char *source, const char *name, int header_count,
                          const char *const *headers, const char *const *header_names)
{
    int result = nvrtc.CreateProgram(program, source, name, header_count, headers, header_names);
    struct hook_frame frame;
    struct origin *origin;

    if (result || !hook_enter(&frame))
        return result;
    origins_drop_pending(*program);
    origin = origins_pending(*program);
    if (origin) {
        buffer_append_string(&origin->source_name, name && *name ? name : "default_program");
        buffer_append_string(&origin->source, source);
    }
    hook_leave(&frame);
    return result;
}

static void fetch(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                  struct buffer *bytes)
{
    size_t size = 0;

    if (get_size(program, &size) || !buffer_extend(bytes, size) ||
        (size && get(program, (char *)bytes->data)))
        buffer_free(bytes);
}

static void remember(void *program)
{
    struct origin *origin = origins_pending(program);
    struct buffer ptx = {0}, cubin = {0};

    fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &ptx);
    fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, &cubin);
    if (origin && ptx.size > 1) {
        origin_add_input(origin, CU_JIT_INPUT_PTX, buffer_span(&ptx));
        origins_remember(buffer_span(&ptx), origin);
        if (cubin.size)
            origins_remember(buffer_span(&cubin), origin);
    }
    buffer_free(&ptx);
    buffer_free(&cubin);
}

static bool has_line_information(int count, const char *const *options)
{
    for (int i = 0; i < count; i++)
        if (!strcmp(options[i], "-G") || strstr(options[i], "-device-debug") ||
            strstr(options[i], "-lineinfo") || strstr(options[i], "-generate-line-info"))
            return true;
    return false;
}

/* Line information does not change the code. */
static int compile_program(void *program, int count, const char *const *options)
{
    const char **longer = NULL;
    struct hook_frame frame;
    int result;

    if (count < 0 || (count && !options) || !hook_enter(&frame))
        return nvrtc.CompileProgram(program, count, options);
    if (!has_line_information(count, options) && (longer = calloc(count + 1, sizeof(*longer)))) {
        for (int i = 0; i < count; i++)
            longer[i] = options[i];
        longer[count++] = "-lineinfo";
    }
    result = nvrtc.CompileProgram(program, count, longer ? longer : options);
    if (!result)
        remember(program);
    origins_drop_pending(program);
    free(longer);
    hook_leave(&frame);
    return result;
}

__attribute__((no_sanitize("address", "thread"))) static bool is(const char *name,
                                                                 const char *wanted)
{
    for (size_t i = 0; name[i] == wanted[i]; i++)
        if (!name[i])
            return true;
    return false;
}

__attribute__((no_sanitize("address", "thread"))) bool nvrtc_hooks_name(const char *name)
{
    return is(name, names[0]) || is(name, names[1]);
}

/* The first NVRTC that is looked into is the one that we watch. */
static bool adopt(void *handle)
{
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    static void *_Atomic adopted;
    void *functions[COUNT_OF(names)];

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!(functions[i] = loader_find(handle, names[i])))
            return false;
    if (!atomic_flag_test_and_set(&taken)) {
        memcpy(&nvrtc, functions, sizeof(nvrtc));
        adopted = functions[0];
    }
    return adopted == functions[0];
}

void *nvrtc_hooks_dlsym(void *handle, const char *name)
{
    if (config_get()->instrument && adopt(handle))
        return is(name, names[0]) ? (void *)create_program : (void *)compile_program;
    return loader_next_dlsym()(handle, name);
}
