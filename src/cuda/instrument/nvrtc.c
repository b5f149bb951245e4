#include "cuda/instrument/nvrtc.h"

#include <stdlib.h>

#include "core/config.h"
#include "core/hook.h"
#include "core/program.h"
#include "cuda/driver.h"
#include "cuda/instrument/filter.h"
#include "cuda/instrument/origins.h"

/* nvrtc.h is not part of every toolkit. Each of these returns 0 for success. */
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(CreateProgram)                                                                               \
    X(CompileProgram) X(DestroyProgram) X(GetPTXSize) X(GetPTX) X(GetCUBINSize) X(GetCUBIN)

static struct {
    int (*CreateProgram)(void **program, const char *source, const char *name, int header_count,
                         const char *const *headers, const char *const *header_names);
    int (*CompileProgram)(void *program, int count, const char *const *options);
    int (*DestroyProgram)(void **program);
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
    const char *caller;

    if (result || !hook_enter(&frame))
        return result;
    caller = program_file_at(__builtin_return_address(0));
    origins_drop_pending(*program);
    origin = !caller || filter_wants_library(caller) ? origins_pending(*program) : NULL;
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

/* The value of "-NAME=V", "--NAME=V", "-NAME V" or two words, at *at. NULL for another option. */
static const char *value_of(const char *name, int count, const char *const *options, int *at)
{
    const char *option = options[*at] + strspn(options[*at], " -");
    size_t size = strlen(name);

    if (strncmp(option, name, size) != 0 || !strchr("= ", option[size]))
        return NULL;
    return option[size] ? option + size + 1 : *at + 1 < count ? options[++*at] : "";
}

static bool is_debug_option(const char *option)
{
    return !strcmp(option, "-G") || strstr(option, "-device-debug");
}

/* What NVRTC passes on to ptxas when it makes the cubin itself. */
static void append_ptxas_options(int count, const char *const *options, struct buffer *out)
{
    bool debug = false, optimise = false;
    const char *value;

    for (int i = 0; i < count; i++) {
        debug |= is_debug_option(options[i]);
        optimise |= strstr(options[i], "-dopt") != NULL;
        if ((value = value_of("maxrregcount", count, options, &i))) {
            buffer_printf(out, "-maxrregcount=%s ", value);
        } else if ((value = value_of("fmad", count, options, &i))) {
            buffer_printf(out, "--fmad=%s ", value);
        } else if ((value = value_of("Xptxas", count, options, &i)) ||
                   (value = value_of("ptxas-options", count, options, &i))) {
            for (; *value; value++)
                buffer_append(out, *value == ',' && value[1] == '-' ? " " : value, 1);
            buffer_append_string(out, " ");
        }
    }
    if (debug && !optimise)
        buffer_append_string(out, "-g --dont-merge-basicblocks --return-at-end ");
}

static void remember(void *program, int count, const char *const *options)
{
    struct origin *origin = origins_pending(program);
    struct buffer ptx = {0}, cubin = {0};

    fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &ptx);
    fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, &cubin);
    if (origin && ptx.size > 1) {
        origin_add_input(origin, CU_JIT_INPUT_PTX, buffer_span(&ptx), (struct span){0}, NULL);
        origins_remember(buffer_span(&ptx), origin);
    }
    if (origin && origin->inputs.count && cubin.size) {
        append_ptxas_options(count, options, &origin->inputs.items[0].ptxas_options);
        origin->incomplete |= origin->inputs.items[0].ptxas_options.failed;
        origins_remember(buffer_span(&cubin), origin);
    }
    buffer_free(&ptx);
    buffer_free(&cubin);
}

static bool has_line_information(int count, const char *const *options)
{
    for (int i = 0; i < count; i++)
        if (is_debug_option(options[i]) || strstr(options[i], "-lineinfo") ||
            strstr(options[i], "-generate-line-info"))
            return true;
    return false;
}

/* Line information does not change the code, but some compiles cannot take it. */
static int compile_with_lines(void *program, int count, const char *const *options)
{
    const char **longer =
        has_line_information(count, options) ? NULL : calloc(count + 1, sizeof(*longer));
    int result = -1;

    if (longer) {
        for (int i = 0; i < count; i++)
            longer[i] = options[i];
        longer[count] = "-lineinfo";
        result = nvrtc.CompileProgram(program, count + 1, longer);
        free(longer);
    }
    return result ? nvrtc.CompileProgram(program, count, options) : 0;
}

static int compile_program(void *program, int count, const char *const *options)
{
    struct hook_frame frame;
    int result;

    if (count < 0 || (count && !options) || !origins_is_pending(program) || !hook_enter(&frame))
        return nvrtc.CompileProgram(program, count, options);
    result = compile_with_lines(program, count, options);
    if (!result)
        remember(program, count, options);
    origins_drop_pending(program);
    hook_leave(&frame);
    return result;
}

/* A program that is destroyed without being compiled must not be remembered for good. */
static int destroy_program(void **program)
{
    if (program)
        origins_drop_pending(*program);
    return nvrtc.DestroyProgram(program);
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
    return is(name, names[0]) || is(name, names[1]) || is(name, names[2]);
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
        return is(name, names[0])   ? (void *)create_program
               : is(name, names[1]) ? (void *)compile_program
                                    : (void *)destroy_program;
    return loader_next_dlsym()(handle, name);
}
