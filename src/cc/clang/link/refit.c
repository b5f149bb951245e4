#include "cc/clang/link/refit.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/setting.h"
#include "cc/clang/job.h"
#include "cc/clang/link/amd_fit.h"
#include "cc/clang/link/ptxas_hook.h"
#include "cc/clang/link/tighten.h"
#include "cc/shared/link.h"
#include "profile/triple.h"
#include "ptx/fit.h"

struct refit {
    struct build *build;
    struct command job; /* Writes code that can be measured. */
    struct inputs inputs;
    struct set processors, amd_processors; /* Of the bitcode. */
    const char *hook;                      /* Its folder, if there is bitcode for NVIDIA. */
    const char *plain_path;                /* What the job made of the twins, once it has run. */
    int plain_status;
    struct buffer messages; /* Of the latest run on the code. */
    struct fault fault;
};

bool refit_is_needed(const struct command *command)
{
    struct inputs inputs = {0};
    bool needed;

    if (command_has(command, "-c") || command_has(command, "-S") || command_has(command, "-E"))
        return false;
    /* HIP's objects may be compressed, and show their twins only to the job that links them. */
    needed =
        command_has(command, "--hip-link") || inputs_find(&inputs, command) || inputs.files.count;
    inputs_free(&inputs);
    return needed;
}

bool refit_is_link(const struct command *job)
{
    return job_is_linker_wrapper(job) || command_has(job, "elf64_amdgpu") ||
           strstr(file_base_name(job->words.items[0]), "clang-nvlink-wrapper");
}

/* Gives the job's exit status, or a negative errno. */
static int run(struct refit *refit, const struct command *original, const char *plain_path,
               struct buffer *messages)
{
    struct command job = {0};
    int result;

    command_append(&job, original);
    result = inputs_substitute(&refit->inputs, refit->build, plain_path, &job, &refit->fault);
    if (plain_path)
        job_set_value(&job, "-o", plain_path);
    buffer_truncate(messages, 0);
    if (!result && (result = build_try(refit->build, &job, messages)) < 0)
        fault_describe(&refit->fault, "cannot run %s: %s", job.words.items[0], strerror(-result));
    command_free(&job);
    return result;
}

/* Only the first call does anything. The result is run()'s. */
static int run_plain(struct refit *refit)
{
    struct buffer ignored = {0};

    if (!refit->plain_path) {
        refit->plain_path = build_temporary(refit->build, ".plain");
        refit->plain_status = run(refit, &refit->job, refit->plain_path, &ignored);
        buffer_free(&ignored);
    }
    return refit->plain_status;
}

/* 1 if some module goes back to the code whose frames are those of the plain build. */
static int give_up_larger_frames(struct refit *refit)
{
    int result = 0;

    for (size_t i = 0; i < refit->inputs.modules.count; i++) {
        struct module *module = &refit->inputs.modules.items[i];

        if (module_is_bitcode(module) || module->use != USE_TWIN)
            continue;
        if (!result && !link_may_recurse(job_output(&refit->job)))
            break;
        module->use = USE_CODE;
        buffer_printf(&module->losses, LINK_RECURSION_FORMAT "\n", module->twin.label.source);
        result = 1;
    }
    return result;
}

/* An output such as /dev/null needs nothing. */
static int read_needs(struct amd_needs *needs, const char *path, const char *processor,
                      struct fault *fault)
{
    struct span bytes = {0};
    int error = 0;

    needs->at_least = true;
    if (!file_map(path, &bytes) && bytes.size)
        error = amd_needs_read(needs, bytes, processor, fault);
    file_unmap(bytes);
    return error;
}

static int read_program(struct refit *refit, struct program *program)
{
    int error = llvm_open(refit->build, &refit->job, &refit->fault);

    return error ? error : program_read(program, &refit->inputs, &refit->fault);
}

static int find_amd_misfits(struct refit *refit, const char *processor, struct misfits *misfits)
{
    struct program program = {.processor = processor};
    struct amd_needs counted = {0}, plain = {0};
    int error = read_needs(&counted, job_output(&refit->job), processor, &refit->fault);

    if (!error && !counted.at_least && !run_plain(refit)) {
        error = read_needs(&plain, refit->plain_path, processor, &refit->fault);
        if (!error)
            error = read_program(refit, &program);
        if (!error)
            error = amd_fit_compare(&program, &plain, &counted,
                                    setting_is_on(getenv(FIT_STACK_VARIABLE)), misfits);
    }
    amd_needs_free(&counted);
    amd_needs_free(&plain);
    program_free(&program);
    return error;
}

static int find_misfits(struct refit *refit, int status, struct misfits *misfits)
{
    const char *said = buffer_string(&refit->messages);
    int error = refit->hook ? ptxas_hook_take_misfits(refit->hook, misfits) : 0;
    struct fault reason;

    for (size_t i = 0; !error && !status && i < refit->amd_processors.members.count; i++)
        error = find_amd_misfits(refit, set_string(&refit->amd_processors, i), misfits);
    if (error || !status || misfits->list.count || !refit->processors.members.count ||
        run_plain(refit))
        return error;
    fault_describe(&reason, "it does not build: %.*s", (int)strcspn(said, "\n"), said);
    for (size_t i = 0; !error && i < refit->processors.members.count; i++)
        error =
            misfits_add(misfits, set_string(&refit->processors, i), span_of_string(""), 0, &reason);
    return error;
}

static bool is_all_plain(const struct program *program)
{
    for (size_t i = 0; i < program->modules.count; i++)
        if (program->modules.items[i]->use != USE_TWIN)
            return false;
    return true;
}

/* 1 if the job must run again. */
static int take_steps(struct refit *refit, const struct misfits *misfits)
{
    int result = 0;

    for (size_t i = 0; result >= 0 && misfits->list.count && i < refit->processors.members.count;
         i++) {
        struct program program = {.processor = set_string(&refit->processors, i)};
        int taken = read_program(refit, &program);

        if (!taken)
            taken = tighten(&program, misfits, &refit->fault);
        result = taken ? taken : result;
        if (taken > 0 && refit->hook && is_all_plain(&program) &&
            (taken = ptxas_hook_pass_over(refit->hook, program.processor)))
            result = taken;
        program_free(&program);
    }
    return result;
}

static int install_hook(struct refit *refit)
{
    int error = ptxas_hook_install(refit->build, &refit->job, &refit->hook, &refit->fault);

    ptxas_hook_set_pass(HOOK_MEASURE_PLAIN);
    if (!error && run_plain(refit) < 0)
        error = refit->plain_status;
    ptxas_hook_set_pass(link_may_recurse(refit->plain_path ? refit->plain_path : "")
                            ? HOOK_FIT_RECURSIVE
                            : HOOK_FIT);
    return error;
}

static int prepare(struct refit *refit)
{
    struct set amd_triples = {0};
    int error = 0;

    for (size_t i = 0; !error && i < refit->inputs.modules.count; i++) {
        struct module *module = &refit->inputs.modules.items[i];
        struct span processor = span_of_string(module->twin.label.processor);

        if (!module_is_bitcode(module))
            module->use = USE_TWIN;
        else if (set_add(&refit->processors, processor) < 0 ||
                 (triple_is_amd(module->twin.label.triple) &&
                  (set_add(&refit->amd_processors, processor) < 0 ||
                   set_add(&amd_triples, span_of_string(module->twin.label.triple)) < 0)))
            error = -ENOMEM;
    }
    for (size_t i = 0; i < amd_triples.members.count; i++)
        amd_fit_prepare(&refit->job, refit->build, set_string(&amd_triples, i));
    set_free(&amd_triples);
    return error || refit->processors.members.count == refit->amd_processors.members.count
               ? error
               : install_hook(refit);
}

/* Gives the exit status of the last run, or a negative errno. */
static int run_until_fitted(struct refit *refit)
{
    int status, again;

    do {
        struct misfits misfits = {0};

        status = run(refit, &refit->job, NULL, &refit->messages);
        again = status < 0 ? status : status ? 0 : give_up_larger_frames(refit);
        if (!again)
            again = find_misfits(refit, status, &misfits);
        if (!again)
            again = take_steps(refit, &misfits);
        misfits_free(&misfits);
    } while (again > 0);
    return again ? again : status;
}

/* A source often loses the same for each of its processors. */
static void report(const struct refit *refit)
{
    struct set said = {0};

    file_write_all(STDERR_FILENO, buffer_span(&refit->messages));
    for (size_t i = 0; i < refit->inputs.modules.count; i++) {
        for (const char *at = buffer_string(&refit->inputs.modules.items[i].losses); *at;) {
            struct span line = span_of(at, strcspn(at, "\n"));

            if (set_find(&said, line) < 0)
                log_warning("%.*s", SPAN_FORMAT(line));
            set_add(&said, line);
            at += line.size + (at[line.size] == '\n');
        }
    }
    set_free(&said);
    if (refit->plain_status)
        log_warning("the device code does not build without the profile flags, so its kernels' "
                    "registers and stack could not be compared with that build's");
}

static int fit_job(struct refit *refit, const struct command *job)
{
    bool measured_aside =
        job_is_compiler(job) && (!command_has(job, "-emit-obj") || !strcmp(job_output(job), "-"));
    int result;

    command_append(&refit->job, job);
    if (measured_aside) {
        job_replace(&refit->job, job_action(job), "-emit-obj");
        job_set_value(&refit->job, "-o", build_temporary(refit->build, ".o"));
    }
    result = prepare(refit);
    if (!result)
        result = run_until_fitted(refit);
    if (result >= 0 && measured_aside)
        result = run(refit, job, NULL, &refit->messages);
    if (!result)
        report(refit);
    if (result < 0) {
        build_remove_output(job);
        return launch_fail("cannot fit the device code", fault_text(&refit->fault, result));
    }
    return result ? build_report_failure(refit->build, job, result, &refit->messages) : 0;
}

int refit_run(struct build *build, const struct command *job)
{
    struct refit refit = {.build = build};
    int status = inputs_find(&refit.inputs, job);

    if (status)
        status = launch_fail("cannot read the inputs", strerror(-status));
    else if (refit.inputs.modules.count && job_output(job))
        status = fit_job(&refit, job);
    else
        status = build_run(build, job, NULL);
    command_free(&refit.job);
    inputs_free(&refit.inputs);
    set_free(&refit.processors);
    set_free(&refit.amd_processors);
    buffer_free(&refit.messages);
    return status;
}

int refit_add_twin(struct build *build, const struct command *plain, enum twin_kind kind,
                   const char *path)
{
    struct buffer code = {0}, twin = {0};
    struct command job = {0};
    struct stat file;
    int status, error = 0;

    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return 0;
    command_append(&job, plain);
    job_replace(&job, job_action(&job), "-emit-llvm-bc");
    status = build_plain_output(build, &job, &twin);
    if (!status && !(error = file_read(path, &code))) {
        twin_append(&code, kind, job_twin_origin(plain), buffer_span(&twin));
        error = code.failed ? buffer_status(&code) : file_overwrite(path, buffer_span(&code));
    }
    command_free(&job);
    buffer_free(&code);
    buffer_free(&twin);
    return error ? launch_fail(path, strerror(-error)) : status;
}

int refit_compile(struct build *build, const struct command *job, const struct command *plain,
                  enum twin_kind kind)
{
    int status;

    if (command_has(job, "-emit-llvm"))
        return build_run(build, job, NULL);
    if (command_has(job, "-emit-llvm-bc")) {
        status = build_run(build, job, NULL);
        return status ? status : refit_add_twin(build, plain, kind, job_output(job));
    }
    status = refit_add_twin(build, plain, kind, job_input(job));
    return status ? status : refit_run(build, job);
}
