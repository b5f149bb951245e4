#include "cuda/instrument/nvrtc.h"

#include <stdlib.h>

#include "core/config.h"
#include "core/hook.h"
#include "core/program.h"
#include "cuda/instrument/filter.h"
#include "cuda/instrument/origins.h"

/* nvrtc.h is not part of every toolkit. Each of these returns 0 for success. */
/* clang-format off */
#define HOOKS(X, ...) \
    X(__VA_ARGS__, CreateProgram, \
      (void **program, const char *source, const char *name, int header_count, \
       const char *const *headers, const char *const *header_names), \
      (program, source, name, header_count, headers, header_names)) \
    X(__VA_ARGS__, CompileProgram, (void *program, int count, const char *const *options), \
      (program, count, options)) \
    X(__VA_ARGS__, DestroyProgram, (void **program), (program))
/* clang-format on */

#define DECLARE(unused, name, parameters, arguments) typedef int(*name##_function) parameters;
HOOKS(DECLARE, )
#define CALL(nvrtc, name) ((name##_function)(nvrtc)->functions[name])
#define INTERNAL_ERROR 11

/* Each result has a function for its size, and after it one for its bytes. */
enum function {
    CreateProgram,
    CompileProgram,
    DestroyProgram,
    PTX,
    CUBIN = PTX + 2,
    LTO_IR = CUBIN + 2,
};

static const char *const names[] = {
    "nvrtcCreateProgram", "nvrtcCompileProgram", "nvrtcDestroyProgram",
    "nvrtcGetPTXSize",    "nvrtcGetPTX",         "nvrtcGetCUBINSize",
    "nvrtcGetCUBIN",      "nvrtcGetLTOIRSize",   "nvrtcGetLTOIR",
};

/* NVVM then keeps every branch and call. */
#define KEEP_SOURCE_SHAPE "-Xnvvm=-opt=0"

struct compile {
    const struct compiler *nvrtc;
    void *program;
    int count;
    const char *const *options;
};

static int on_CreateProgram(const struct compiler *nvrtc, const void *caller, void **program,
                            const char *source, const char *name, int header_count,
                            const char *const *headers, const char *const *header_names)
{
    int result =
        CALL(nvrtc, CreateProgram)
            ? CALL(nvrtc, CreateProgram)(program, source, name, header_count, headers, header_names)
            : INTERNAL_ERROR;
    struct hook_frame frame;
    struct origin *origin;
    struct input *input;
    const char *file;

    if (result || !config_get()->instrument || !hook_enter(&frame))
        return result;
    file = program_file_at(caller);
    origins_drop_pending(*program);
    origin = !file || filter_wants_library(file) ? origins_pending(*program) : NULL;
    input = origin ? origin_add_input(origin, CU_JIT_INPUT_PTX, (struct span){0}, (struct span){0},
                                      NULL)
                   : NULL;
    if (input)
        input_add_source(input, name && *name ? name : "default_program", source);
    hook_leave(&frame);
    return result;
}

static void fetch(const struct compile *compile, enum function result, struct buffer *bytes)
{
    compiler_fetch(compile->nvrtc, result, compile->program, bytes);
    if (bytes->size <= 1) /* A NUL stands for text that the compile did not make. */
        buffer_free(bytes);
}

/* Takes "-NAME=V", "--NAME=V", "-NAME V" or two words, at *at. False for another option. */
static bool take_value(const char *name, int count, const char *const *options, int *at,
                       const char **value)
{
    const char *option = options[*at] + strspn(options[*at], " -");
    size_t size = strlen(name);

    if (strncmp(option, name, size) != 0 || !strchr("= ", option[size]))
        return false;
    *value = option[size] ? option + size + 1 : *at + 1 < count ? options[++*at] : "";
    return true;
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
        if (take_value("maxrregcount", count, options, &i, &value)) {
            buffer_printf(out, "-maxrregcount=%s ", value);
        } else if (take_value("fmad", count, options, &i, &value)) {
            buffer_printf(out, "--fmad=%s ", value);
        } else if (take_value("Xptxas", count, options, &i, &value) ||
                   take_value("ptxas-options", count, options, &i, &value)) {
            for (; *value; value++)
                buffer_append(out, *value == ',' && value[1] == '-' ? " " : value, 1);
            buffer_append_string(out, " ");
        }
    }
    if (debug && !optimise)
        buffer_append_string(out, "-g --dont-merge-basicblocks --return-at-end ");
}

static bool asks_for_lines(const char *option)
{
    return is_debug_option(option) || strstr(option, "-lineinfo") ||
           strstr(option, "-generate-line-info");
}

static bool asks_for_lto(const char *option)
{
    return !strcmp(option, "-dlto") || strstr(option, "-dlink-time-opt");
}

static bool has_option(const struct compile *compile, bool (*is_it)(const char *option))
{
    for (int i = 0; i < compile->count; i++)
        if (is_it(compile->options[i]))
            return true;
    return false;
}

/* Compiles with line information. `for_counting` makes PTX that only gpuprof will use. */
static int compile_with_lines(const struct compile *compile, bool for_counting)
{
    const char **options = calloc(compile->count + 2, sizeof(*options));
    int count = 0, result;

    if (!options)
        return INTERNAL_ERROR;
    for (int i = 0; i < compile->count; i++)
        options[count++] =
            for_counting && asks_for_lto(compile->options[i]) ? "-rdc=true" : compile->options[i];
    if (!has_option(compile, asks_for_lines))
        options[count++] = "-lineinfo";
    if (for_counting && config_get()->coverage && !has_option(compile, is_debug_option))
        options[count++] = KEEP_SOURCE_SHAPE;
    result = CALL(compile->nvrtc, CompileProgram)(compile->program, count, options);
    free(options);
    return result;
}

static void remember(const struct compile *compile, enum function result,
                     const struct origin *origin)
{
    struct buffer image = {0};

    fetch(compile, result, &image);
    if (image.size) {
        origins_remember(buffer_span(&image), origin);
        origins_store(buffer_span(&image), origin);
    }
    buffer_free(&image);
}

/*
 * The program's own compile comes last, since that is the one whose results it will fetch. Line
 * information does not change the code, but some compiles cannot take it.
 */
static int compile_and_remember(const struct compile *compile, struct origin *origin)
{
    struct input *input = &origin->inputs.items[0];
    int result;

    if ((config_get()->coverage || has_option(compile, asks_for_lto)) &&
        !compile_with_lines(compile, true))
        fetch(compile, PTX, &input->bytes);
    result = compile_with_lines(compile, false);
    if (result && !has_option(compile, asks_for_lines))
        result = CALL(compile->nvrtc, CompileProgram)(compile->program, compile->count,
                                                      compile->options);
    if (!result && !input->bytes.size)
        fetch(compile, PTX, &input->bytes);
    if (result || !input->bytes.size)
        return result;
    remember(compile, PTX, origin);
    remember(compile, LTO_IR, origin);
    append_ptxas_options(compile->count, compile->options, &input->ptxas_options);
    remember(compile, CUBIN, origin);
    return 0;
}

static int on_CompileProgram(const struct compiler *nvrtc, const void *caller, void *program,
                             int count, const char *const *options)
{
    struct compile compile = {nvrtc, program, count, options};
    struct origin *origin = origins_is_pending(program) ? origins_pending(program) : NULL;
    struct hook_frame frame;
    int result;

    (void)caller;
    if (!CALL(nvrtc, CompileProgram))
        return INTERNAL_ERROR;
    if (count < 0 || (count && !options) || !origin || !origin->inputs.count || !hook_enter(&frame))
        return CALL(nvrtc, CompileProgram)(program, count, options);
    result = compile_and_remember(&compile, origin);
    origins_drop_pending(program);
    hook_leave(&frame);
    return result;
}

/* A program that is destroyed without being compiled must not be remembered for good. */
static int on_DestroyProgram(const struct compiler *nvrtc, const void *caller, void **program)
{
    (void)caller;
    if (program)
        origins_drop_pending(*program);
    return CALL(nvrtc, DestroyProgram) ? CALL(nvrtc, DestroyProgram)(program) : INTERNAL_ERROR;
}

/* clang-format off */
#define KIND nvrtc_kind
COMPILER_DEFINE_LOOKED_UP(hooks);

struct compiler_kind nvrtc_kind = {names, COUNT_OF(names), PTX, .hooks = hooks};

#define LINKED_HOOK(id, soname, name, parameters, arguments) \
    COMPILER_EXPORT_HOOK(linked_nvrtc##name##id, "nvrtc" #name "@" soname, \
                         compiler_linked(&nvrtc_kind, &linked##id, soname, "", caller), name, \
                         parameters, arguments)
#define LINKED(id, soname) static struct compiler linked##id; HOOKS(LINKED_HOOK, id, soname)
LINKED(_11, "libnvrtc.so.11.2")
LINKED(_12, "libnvrtc.so.12")
LINKED(_13, "libnvrtc.so.13")
/* clang-format on */
