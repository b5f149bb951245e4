#include "cc/nvcc/marked.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/oom.h"
#include "cc/source/mark.h"
#include "devlib/layout.h"

/* cicc stops at its hundredth error, and a function may take two steps. */
#define MOST_ATTEMPTS 6
#define FIRST_GCC_WITH_CONSTANT_TEST 90000

static struct source_dialect dialect_of(const struct command *cicc)
{
    const char *gcc = nvcc_job_value(cicc, "--gnu_version");

    return (struct source_dialect){
        .relaxed_constexpr = command_has(cicc, "--relaxed_constexpr"),
        .one_return_constexpr = command_has(cicc, "--c++11"),
        .no_constant_test = gcc && strtol(gcc, NULL, 10) < FIRST_GCC_WITH_CONSTANT_TEST,
        .relocatable = command_has(cicc, "--device-c"),
    };
}

/* What the host's compile reads, and what the user is told, come from the plain build alone. */
static void make_command(struct marked_build *marked, struct workplace *workplace,
                         const struct command *cicc)
{
    static const char *const side_outputs[] = {"--gen_c_file_name", "--stub_file_name",
                                               "--gen_device_file_name"};
    static const char *const dropped[] = {NVCC_MAKE_IDENTIFIER, "--promote_warnings", "-Werror",
                                          "-w"};
    const char *output = nvcc_job_value(cicc, "-o");

    marked->source_path = workplace_path(workplace, output, "marked", ".ii");
    marked->ptx_path = workplace_path(workplace, output, "marked", ".ptx");
    marked->own_identifier_path = workplace_path(workplace, output, "marked", ".module_id");
    command_add_all(&marked->cicc, cicc->words.items[0], "-w", NULL);
    marked->adds_lines = !command_has(cicc, "-g") && !command_has(cicc, "-generate-line-info");
    if (marked->adds_lines)
        command_add(&marked->cicc, "-generate-line-info");
    for (size_t at = 1; at < cicc->words.count; at++) {
        const char *word = cicc->words.items[at];

        for (size_t i = 0; i < COUNT_OF(side_outputs); i++)
            if (word == nvcc_job_value(cicc, side_outputs[i]))
                word = workplace_path(workplace, output, side_outputs[i], ".c");
        for (size_t i = 0; word && i < COUNT_OF(dropped); i++)
            word = strcmp(word, dropped[i]) ? word : NULL;
        if (word)
            command_add(&marked->cicc, word == output                 ? marked->ptx_path
                                       : word == nvcc_job_input(cicc) ? marked->source_path
                                                                      : word);
    }
}

static int mark(struct marked_build *marked, struct fault *fault)
{
    buffer_truncate(&marked->text, 0);
    return source_mark(&marked->source, &marked->text, fault);
}

int marked_build_open(struct marked_build *marked, struct workplace *workplace,
                      const struct command *cicc, struct fault *fault)
{
    int error = file_read(nvcc_job_input(cicc), &marked->original);

    marked->source.dialect = dialect_of(cicc);
    make_command(marked, workplace, cicc);
    if (!error)
        error = tokens_read(&marked->source.tokens, buffer_span(&marked->original), fault);
    return error ? error : mark(marked, fault);
}

void marked_build_free(struct marked_build *marked)
{
    source_free(&marked->source);
    command_free(&marked->cicc);
    buffer_free(&marked->original);
    buffer_free(&marked->text);
    buffer_free(&marked->first_ptx);
    buffer_free(&marked->first_markings);
}

/* A compile that makes up its own module identifier, while the front end is still running. */
struct early_compile {
    const struct marked_build *marked;
    const struct plain_build *plain;
    bool is_in_vain;
};

/* Both derive it from the first external definition. Without one, each adds its process ID. */
static bool is_in_vain(void *context)
{
    struct early_compile *early = context;
    enum front_end_state state = early->plain->front_end_state;
    struct buffer own = {0}, right = {0};
    bool differs = state == FRONT_END_SUCCEEDED &&
                   !file_read(early->marked->own_identifier_path, &own) && own.size &&
                   (file_read(nvcc_job_value(&early->marked->cicc, NVCC_IDENTIFIER_FILE), &right) ||
                    !span_equal(buffer_span(&own), buffer_span(&right)));

    buffer_free(&own);
    buffer_free(&right);
    early->is_in_vain |= differs || state == FRONT_END_FAILED;
    return early->is_in_vain;
}

/* As command_run(), but -EAGAIN if it must be run again. The front end has then succeeded. */
static int run_early(const struct marked_build *marked, const struct plain_build *plain,
                     struct buffer *messages)
{
    const char *identifier_path = nvcc_job_value(&marked->cicc, NVCC_IDENTIFIER_FILE);
    struct early_compile early = {.marked = marked, .plain = plain};
    uint64_t start = clock_steady_ns();
    struct command cicc = {0};
    int status;

    for (char **word = marked->cicc.words.items; *word; word++)
        command_add(&cicc, *word == identifier_path ? marked->own_identifier_path : *word);
    command_add(&cicc, NVCC_MAKE_IDENTIFIER);
    status =
        command_run_until(&cicc, messages, messages, (struct command_stop){is_in_vain, &early});
    command_free(&cicc);
    while (plain->front_end_state == FRONT_END_RUNNING)
        clock_back_off(start);
    if (plain->front_end_state == FRONT_END_FAILED)
        return -ECANCELED;
    return is_in_vain(&early) || (!status && access(marked->own_identifier_path, F_OK)) ? -EAGAIN
                                                                                        : status;
}

/* `plain` may be NULL once its front end has run. */
static int run_cicc(struct marked_build *marked, const struct plain_build *plain,
                    struct buffer *ptx, struct buffer *messages, struct fault *fault)
{
    int status = file_overwrite(marked->source_path, buffer_span(&marked->text));
    const char *said;

    if (status)
        return status;
    buffer_truncate(messages, 0);
    status = plain && plain->front_end_state != FRONT_END_SUCCEEDED
                 ? run_early(marked, plain, messages)
                 : -EAGAIN;
    if (status == -EAGAIN) {
        buffer_truncate(messages, 0);
        status = command_run(&marked->cicc, messages, messages);
    }
    if (status <= 0)
        return status ? status : file_read(marked->ptx_path, ptx);
    said = buffer_string(messages);
    return fault_set(fault, ENOEXEC, "cicc fails with status %d: %.*s", status,
                     (int)strcspn(said, "\n"), said);
}

/* The function at the place that a line of cicc's names: `PATH(LINE): ` or `at line LINE of PATH`.
 */
static long function_named(const struct source *source, struct span line)
{
    const char *text = (const char *)line.data, *end = text + line.size;
    const char *open = memmem(text, line.size, "): ", 3),
               *at = memmem(text, line.size, "at line ", 8);
    char *rest;

    while (open && open > text && *open != '(')
        open--;
    if (open && open > text && !isspace((unsigned char)*text))
        return source_function_at(source, span_of(text, open - text), strtoul(open + 1, NULL, 10));
    if (at) {
        unsigned long number = strtoul(at + 8, &rest, 10);

        if (end - rest > 4)
            return source_function_at(source, span_of(rest + 4, end - rest - 4), number);
    }
    return -1;
}

/* Takes one step back in each function that a line with `kind` in it names. False if none does. */
static bool step_back(struct source *source, const char *messages, const char *kind)
{
    bool *is_blamed = calloc(source->places.count + 1, sizeof(*is_blamed)), any = false;

    oom_unless(is_blamed);
    for (const char *end; *messages; messages = end + (*end == '\n')) {
        struct span line = span_of(messages, (end = strchrnul(messages, '\n')) - messages);
        long function = span_contains(line, kind) ? function_named(source, line) : -1;

        if (function >= 0)
            any = is_blamed[function] = true;
    }
    for (size_t i = 0; i < source->places.count; i++)
        if (is_blamed[i])
            source_set_marking(source, i, source_marking(source, i) + 1);
    free(is_blamed);
    return any;
}

static void report_losses(const struct source *source)
{
    for (size_t i = 0; i < source->places.count; i++) {
        const struct source_token *name = &source->tokens.list.items[source->places.items[i].name];

        if (source_marking(source, i) != MARK_EVERYTHING)
            log_warning("%s:%u: this function does not compile with %s",
                        set_string(&source->tokens.files, name->file), name->line,
                        source_marking(source, i) == MARK_NOTHING
                            ? "counters, and gets none"
                            : "counters for &&, || and ?:, so those are not shown as branches");
    }
}

int marked_build_compile(struct marked_build *marked, struct plain_build *plain,
                         struct fault *fault)
{
    struct source *source = &marked->source;
    struct buffer messages = {0};
    int error, attempts = 1;

    while ((error = run_cicc(marked, plain, &marked->first_ptx, &messages, fault)) == -ENOEXEC &&
           attempts++ < MOST_ATTEMPTS && plain_build_wait(plain)) {
        log_detail("%s", fault->text);
        /* A constant that can no longer be worked out is blamed on its use, with notes. */
        if (!(step_back(source, buffer_string(&messages), "): note") ||
              step_back(source, buffer_string(&messages), "): error") ||
              step_back(source, buffer_string(&messages), "at line ")) ||
            (error = mark(marked, fault)))
            break;
    }
    buffer_free(&messages);
    if (error)
        return error;
    report_losses(source);
    buffer_append(&marked->first_markings, source->markings.items, source->markings.count);
    return buffer_status(&marked->first_markings);
}

int marked_build_compile_without(struct marked_build *marked, struct span unwanted,
                                 struct buffer *ptx, struct fault *fault)
{
    struct source *source = &marked->source;
    struct span markings = span_of(source->markings.items, source->markings.count);
    struct buffer messages = {0};
    int error;

    if (!unwanted.size) {
        buffer_append_span(ptx, buffer_span(&marked->first_ptx));
        if (span_equal(markings, buffer_span(&marked->first_markings)))
            return buffer_status(ptx);
        memcpy(source->markings.items, marked->first_markings.data, markings.size);
        return mark(marked, fault);
    }
    for (size_t at = 0; at < unwanted.size; at += sizeof(uint32_t))
        source_set_marking(source, source->map.owners.items[span_uint(unwanted, at, 4)],
                           MARK_NOTHING);
    error = mark(marked, fault);
    if (!error)
        error = run_cicc(marked, NULL, ptx, &messages, fault);
    buffer_free(&messages);
    return error;
}

void marked_build_declare_refused(const struct marked_build *marked, struct buffer *ptx)
{
    const struct source *source = &marked->source;

    for (size_t i = 0; i < source->places.count; i++) {
        struct function_place place = source->places.items[i];
        const char *name = set_string(&source->map.names, source->map.functions.items[i].name);

        if (marked->first_markings.data[place.body] != MARK_NOTHING)
            continue;
        buffer_append_string(ptx, "\n.weak .global .b8 " GPUPROF_REFUSED_PREFIX);
        for (; *name; name++)
            buffer_append(ptx, isalnum((unsigned char)*name) ? name : "_", 1);
        buffer_printf(ptx, "$%zu;\n", i);
    }
}
