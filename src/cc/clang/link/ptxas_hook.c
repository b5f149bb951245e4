#include "cc/clang/link/ptxas_hook.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/setting.h"
#include "cc/clang/job.h"
#include "cc/clang/ptxas.h"
#include "cc/shared/register_bounds.h"
#include "profile/triple.h"
#include "ptx/rewrite.h"
#include "ptx/tune.h"

/*
 * The folder holds bin/ptxas and bin/nvlink, as a toolkit does, and:
 *
 *   ptxas                  a link to the real ptxas
 *   plain-PROCESSOR-PID    each cubin of the plain link
 *   misfits-PID            lines: the processor, the reason, then the functions
 *   over-PROCESSOR         if that processor is to be passed over
 */
#define FOLDER_VARIABLE "GPUPROF_CC_LINK"
#define PASS_VARIABLE "GPUPROF_CC_LINK_PASS"

/* The result lasts until the next call. */
static const char *path_in(const char *folder, const char *name, const char *suffix)
{
    static struct buffer path;

    buffer_truncate(&path, 0);
    buffer_printf(&path, "%s/%s%s", folder, name, suffix);
    return buffer_string(&path);
}

static int find_files(const char *folder, const char *prefix, glob_t *found)
{
    struct buffer pattern = {0};
    int result;

    for (const char *at = path_in(folder, prefix, "-"); *at; at++)
        buffer_printf(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    buffer_append_string(&pattern, "*");
    result = pattern.failed ? GLOB_NOSPACE : glob(buffer_string(&pattern), 0, NULL, found);
    buffer_free(&pattern);
    return result && result != GLOB_NOMATCH ? -ENOMEM : 0;
}

static int link_tool(const struct build *build, const struct command *job, const char *tool,
                     const char *path, struct fault *fault)
{
    const char *toolkit = job_joined_value(job, "--cuda-path=");
    struct buffer answer = {0}, found = {0};
    struct command query = {0};
    char *target = NULL;
    int error;

    command_add_all(&query, build->arguments.all.words.items[0], "--target=" TRIPLE_NVPTX, NULL);
    command_addf(&query, "-print-prog-name=%s", tool);
    if (toolkit)
        command_addf(&query, "--cuda-path=%s", toolkit);
    command_run(&query, &answer, &found);
    buffer_truncate(&answer, strcspn(buffer_string(&answer), "\n"));
    buffer_truncate(&found, 0);
    if (process_find_program(buffer_string(&answer), &found) ||
        !(target = realpath(buffer_string(&found), NULL)))
        error = fault_set(fault, ENOENT, "cannot find %s; name the CUDA toolkit with --cuda-path",
                          tool);
    else
        error = symlink(target, path) < 0 ? -errno : 0;
    free(target);
    command_free(&query);
    buffer_free(&answer);
    buffer_free(&found);
    return error;
}

int ptxas_hook_install(struct build *build, struct command *job, const char **made,
                       struct fault *fault)
{
    const char *folder = *made = build_temporary(build, ".cuda"), *others = getenv("COMPILER_PATH");
    char *self = realpath("/proc/self/exe", NULL);
    struct buffer folders = {0};
    int error = self ? file_make_parents(path_in(folder, "bin/ptxas", "")) : -errno;

    if (!error && symlink(self, path_in(folder, "bin/ptxas", "")) < 0)
        error = -errno;
    if (!error)
        error = link_tool(build, job, "ptxas", path_in(folder, "ptxas", ""), fault);
    if (!error)
        error = link_tool(build, job, "nvlink", path_in(folder, "bin/nvlink", ""), fault);
    buffer_printf(&folders, "%s/bin%s%s", folder, others ? ":" : "", others ? others : "");
    setenv(FOLDER_VARIABLE, folder, 1);

    /* In clang 19 the driver runs ptxas; later, clang-nvlink-wrapper does. */
    if (build->listing.clang_major < 20)
        setenv("COMPILER_PATH", buffer_string(&folders), 1);
    else
        command_addf(job, "%s--cuda-path=%s",
                     job_is_linker_wrapper(job) ? "--device-linker=" TRIPLE_NVPTX "=" : "", folder);
    error = error ? error : buffer_status(&folders);
    buffer_free(&folders);
    free(self);
    return error;
}

void ptxas_hook_set_pass(enum hook_pass pass)
{
    setenv(PASS_VARIABLE, (char[]){(char)('0' + pass), '\0'}, 1);
}

static int read_misfits(const char *path, struct misfits *misfits)
{
    struct buffer text = {0};
    int error = file_read(path, &text);
    char *rest = (char *)text.data, *processor = strsep(&rest, "\n"), *why = strsep(&rest, "\n");
    struct fault reason;

    fault_describe(&reason, "%s", why ? why : "");
    for (char *name; !error && (name = strsep(&rest, "\n"));)
        error = misfits_add(misfits, processor, span_of_string(name), 0, &reason);
    buffer_free(&text);
    unlink(path);
    return error;
}

int ptxas_hook_take_misfits(const char *folder, struct misfits *misfits)
{
    glob_t files = {0};
    int error = find_files(folder, "misfits", &files);

    for (size_t i = 0; !error && i < files.gl_pathc; i++)
        error = read_misfits(files.gl_pathv[i], misfits);
    globfree(&files);
    return error;
}

int ptxas_hook_pass_over(const char *folder, const char *processor)
{
    return file_overwrite(path_in(folder, "over-", processor), (struct span){0});
}

bool ptxas_hook_is_called(const char *program)
{
    return !strcmp(file_base_name(program), "ptxas") && getenv(FOLDER_VARIABLE) &&
           getenv(PASS_VARIABLE);
}

struct hook {
    const char *folder, *processor;
    struct buffer plain_name; /* How the names of this processor's plain cubins start. */
    struct build build;       /* Has only a folder. */
    struct ptxas ptxas;
    struct buffer text, tuned;
    ARRAY(struct span) plain_cubins;
    struct fit fit;
    struct fault fault;
};

static int save_numbered(const struct hook *hook, const char *name, struct span contents)
{
    struct buffer suffix = {0};
    int error;

    buffer_printf(&suffix, "-%ld", (long)getpid());
    error = suffix.failed
                ? -ENOMEM
                : file_overwrite(path_in(hook->folder, name, buffer_string(&suffix)), contents);
    buffer_free(&suffix);
    return error;
}

static int measure_plain(struct fit *fit)
{
    struct hook *hook = fit->context;
    glob_t files = {0};
    struct span cubin;
    int error = find_files(hook->folder, buffer_string(&hook->plain_name), &files);

    for (size_t i = 0; !error && i < files.gl_pathc; i++) {
        error = file_map(files.gl_pathv[i], &cubin);
        if (!error)
            error = array_push(&hook->plain_cubins, cubin)
                        ? fit_measure_cubin(fit, cubin, &hook->fault)
                        : -ENOMEM;
    }
    globfree(&files);
    return error;
}

/* Counters can be taken out only of the IR, which the link's own gpuprof-cc has. */
static int compile_counted(struct fit *fit)
{
    struct hook *hook = fit->context;
    struct ptx_options options = fit_options(fit);
    struct span text = buffer_span(&hook->text);
    int error;

    for (size_t i = 0; i < fit->functions.count; i++)
        if (fit->functions.items[i].limit.style == COUNT_NOTHING)
            return -E2BIG;
    buffer_truncate(&hook->tuned, 0);
    error = span_contains(text, GPUPROF_COUNTS_PREFIX)
                ? ptx_tune(text, &options, &hook->tuned, NULL, &hook->fault)
                : rewrite_limits_alone(text, &options, &hook->tuned, &hook->fault);
    if (!error)
        error = ptxas_run(&hook->build, &hook->ptxas, buffer_span(&hook->tuned), &hook->fault);
    if (!error)
        error = fit_measure_cubin(fit, buffer_span(&hook->ptxas.cubin), &hook->fault);
    if (!error)
        fit_explain(fit, &hook->fault);
    return error;
}

static int report_misfits(struct hook *hook)
{
    struct buffer text = {0};
    size_t listed = 0;
    int error;

    buffer_printf(&text, "%s\n%s\n", hook->processor, hook->fault.text);
    for (size_t i = 0; i < hook->fit.functions.count; i++)
        if (hook->fit.functions.items[i].limit.style == COUNT_NOTHING)
            buffer_printf(&text, "%s%s", listed++ ? "\n" : "",
                          set_string(&hook->fit.graph.names, i));
    error = text.failed ? -ENOMEM : save_numbered(hook, "misfits", buffer_span(&text));
    buffer_free(&text);
    return error ? error : -E2BIG;
}

static int assemble_fitted(struct hook *hook, enum hook_pass pass)
{
    int error;

    hook->fit = (struct fit){compile_counted,
                             measure_plain,
                             hook,
                             .relocatable = true,
                             .callers_unknown = pass == HOOK_FIT_RECURSIVE,
                             .stack_may_grow = setting_is_on(getenv(FIT_STACK_VARIABLE))};
    error = fit_add_module(&hook->fit, buffer_span(&hook->text), &hook->fault);
    if (!error)
        error = fit_run(&hook->fit, &hook->fault);
    if (error == -E2BIG || error == -ENOEXEC)
        return report_misfits(hook);
    return error ? error
                 : register_bounds_restore(&hook->ptxas.cubin, &hook->fit, hook->plain_cubins.items,
                                           hook->plain_cubins.count, &hook->fault);
}

static int assemble(struct hook *hook, enum hook_pass pass)
{
    int error;

    if (pass != HOOK_MEASURE_PLAIN && access(path_in(hook->folder, "over-", hook->processor), F_OK))
        return assemble_fitted(hook, pass);
    error = ptxas_run(&hook->build, &hook->ptxas, buffer_span(&hook->text), &hook->fault);
    return error || pass != HOOK_MEASURE_PLAIN
               ? error
               : save_numbered(hook, buffer_string(&hook->plain_name),
                               buffer_span(&hook->ptxas.cubin));
}

/* The input and the output are the linker's temporary files, so both may be written again. */
int ptxas_hook_run(char *const *words)
{
    const char *pass;
    static struct hook hook;
    struct command *job = &hook.ptxas.job;
    int error;

    hook.folder = getenv(FOLDER_VARIABLE);
    buffer_append_string(&hook.build.folder, hook.folder);
    command_add(job, path_in(hook.folder, "ptxas", ""));
    while (*++words) {
        command_add(job, *words);
        if (span_ends_with(span_of_string(*words), ".s"))
            hook.ptxas.input = *words;
    }
    hook.processor = job_value(job, command_has(job, "-arch") ? "-arch" : "--gpu-name");
    if (!hook.ptxas.input || !hook.processor || !job_output(job))
        return command_run(job, NULL, NULL) ? EXIT_FAILURE : 0;

    buffer_printf(&hook.plain_name, "plain-%s", hook.processor);
    error = file_read(hook.ptxas.input, &hook.text);
    pass = getenv(PASS_VARIABLE);
    if (!error)
        error = pass ? assemble(&hook, pass[0] - '0') : -EINVAL;
    if (!error)
        error = file_overwrite(job_output(job), buffer_span(&hook.ptxas.cubin));
    file_write_all(STDERR_FILENO, buffer_span(&hook.ptxas.messages));
    return error ? launch_fail(hook.ptxas.input, fault_text(&hook.fault, error)) : 0;
}
