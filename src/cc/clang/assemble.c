#include "cc/clang/assemble.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cc/clang/job.h"
#include "image/cubin.h"
#include "ptx/parse/module.h"
#include "ptx/tune.h"

struct assembly {
    struct build *build;
    const struct command *plain;
    struct command *ptxas;
    struct buffer untuned, messages;
    struct ptx_module module;
    struct ptx_options options;
    struct register_counts with_counters, without, limits;
    bool cooperative;
    struct fault fault;
};

static int check(struct assembly *assembly, int error)
{
    return error ? build_fail(job_value(assembly->plain, "-main-file-name"),
                              fault_text(&assembly->fault, error))
                 : 0;
}

static int tune_and_assemble(struct assembly *assembly)
{
    const char *path = job_output(assembly->plain);
    struct buffer tuned = {0};
    const char *tune = getenv("GPUPROF_TUNE");
    int error = 0;

    if (tune && !strcmp(tune, "0"))
        buffer_append_span(&tuned, buffer_span(&assembly->untuned));
    else
        error =
            ptx_tune(buffer_span(&assembly->untuned), &assembly->options, &tuned, &assembly->fault);
    if (!error)
        error = buffer_status(&tuned);

    if (!error)
        error = strcmp(path, "-") ? file_overwrite(path, buffer_span(&tuned))
                                  : file_write_all(STDOUT_FILENO, buffer_span(&tuned));
    buffer_free(&tuned);
    buffer_truncate(&assembly->messages, 0);
    if (error || !assembly->ptxas)
        return check(assembly, error);
    return build_run(assembly->build, assembly->ptxas, &assembly->messages);
}

static int note_registers(const char *function, unsigned registers, void *counts)
{
    return register_counts_set(counts, span_of_string(function), registers);
}

static int read_registers(struct assembly *assembly, const struct command *ptxas,
                          struct register_counts *counts)
{
    struct span cubin;
    int error = file_map(job_output(ptxas), &cubin);

    if (!error)
        error = cubin_each_register_count(cubin, note_registers, counts, &assembly->fault);
    file_unmap(cubin);
    return check(assembly, error);
}

/* Until the build without counters is known, this is the lowest that any function can have. */
static unsigned ceiling_of(const struct assembly *assembly, const struct function *function)
{
    return registers_ceiling(register_counts_get(&assembly->without, function->name),
                             assembly->cooperative);
}

/* Outside relocatable code, a kernel's count includes those of the functions that it calls. */
static bool is_at_risk(const struct assembly *assembly, const struct function *function)
{
    return !function->has_register_bound && (!function->has_block_bound || assembly->cooperative) &&
           (function->is_kernel || assembly->options.relocatable) &&
           register_counts_get(&assembly->with_counters, function->name) >
               ceiling_of(assembly, function);
}

static bool any_at_risk(const struct assembly *assembly)
{
    for (size_t i = 0; i < assembly->module.functions.count; i++)
        if (is_at_risk(assembly, &assembly->module.functions.items[i]))
            return true;
    return false;
}

static int count_registers_without_counters(struct assembly *assembly)
{
    const char *ptx = build_temporary(assembly->build, ".ptx");
    struct command compile = {0}, ptxas = {0};
    struct buffer ignored = {0};
    bool known;
    int status;

    job_append(&compile, assembly->plain);
    job_drop_side_outputs(&compile);
    job_set_value(&compile, "-o", ptx);
    job_append(&ptxas, assembly->ptxas);
    job_replace(&ptxas, job_output(assembly->plain), ptx);
    job_set_value(&ptxas, "--output-file", build_temporary(assembly->build, ".cubin"));
    /*
     * Under -save-temps the input is bitcode, and only a later job lowers what the front end put in
     * it. Knowing nothing of the kernels then means holding them all to the safest limit.
     */
    known = strcmp(job_value(&compile, "-x"), "ir") != 0;
    status = known ? build_run(assembly->build, &compile, &ignored) : 0;
    if (known && !status)
        status = build_run(assembly->build, &ptxas, &ignored);
    if (known && !status)
        status = read_registers(assembly, &ptxas, &assembly->without);
    command_free(&compile);
    command_free(&ptxas);
    buffer_free(&ignored);
    return status;
}

/*
 * A kernel takes its limit as a directive. Other functions have only ptxas's option, which holds
 * for all of them, and for each kernel that has no directive.
 */
static int set_limits(struct assembly *assembly)
{
    const struct function *functions = assembly->module.functions.items;
    unsigned for_all = 0;
    int error = 0;

    for (size_t i = 0; i < assembly->module.functions.count; i++) {
        unsigned ceiling = ceiling_of(assembly, &functions[i]);

        if (!functions[i].is_kernel && is_at_risk(assembly, &functions[i]) &&
            (!for_all || ceiling < for_all))
            for_all = ceiling;
    }
    if (for_all)
        command_addf(assembly->ptxas, "--maxrregcount=%u", for_all);
    for (size_t i = 0; !error && i < assembly->module.functions.count; i++) {
        unsigned ceiling = ceiling_of(assembly, &functions[i]);

        if ((for_all && !functions[i].has_block_bound) || is_at_risk(assembly, &functions[i]))
            error = register_counts_set(&assembly->limits, functions[i].name, ceiling);
    }
    return check(assembly, error);
}

/* Few kernels need so many registers, so the compile without counters is seldom paid for. */
static int keep_launches_fitting(struct assembly *assembly)
{
    int status = read_registers(assembly, assembly->ptxas, &assembly->with_counters);

    if (!status)
        status = check(assembly, ptx_parse(&assembly->module, buffer_span(&assembly->untuned),
                                           &assembly->fault));
    assembly->cooperative = ptx_is_cooperative(&assembly->module);
    if (status || !any_at_risk(assembly))
        return status;
    status = count_registers_without_counters(assembly);
    if (!status)
        status = set_limits(assembly);
    return status || !assembly->limits.counts.count ? status : tune_and_assemble(assembly);
}

static struct command *find_ptxas(struct build *build, const char *ptx)
{
    for (size_t i = 0; i < build->listing.jobs.count; i++) {
        struct command *job = &build->listing.jobs.items[i];

        if (job_has(job, "--gpu-name") && job_has(job, ptx))
            return job;
    }
    return NULL;
}

int assemble_tuned(struct build *build, const struct command *plain, const char *untuned)
{
    struct assembly assembly = {build, plain, .ptxas = find_ptxas(build, job_output(plain))};
    int status = check(&assembly, file_read(untuned, &assembly.untuned));

    assembly.options.limits = &assembly.limits;
    assembly.options.relocatable = job_has(plain, "-fgpu-rdc") ||
                                   job_has(plain, "-fopenmp-is-target-device") ||
                                   (assembly.ptxas && job_has(assembly.ptxas, "-c"));
    if (!status)
        status = tune_and_assemble(&assembly);
    /* A cubin that is thrown away cannot be read back, and is never launched. */
    if (!status && assembly.ptxas && strcmp(job_output(assembly.ptxas), "/dev/null") != 0)
        status = keep_launches_fitting(&assembly);
    if (!status)
        file_write_all(STDERR_FILENO, buffer_span(&assembly.messages));
    if (assembly.ptxas)
        command_free(assembly.ptxas);

    buffer_free(&assembly.untuned);
    buffer_free(&assembly.messages);
    ptx_module_free(&assembly.module);
    register_counts_free(&assembly.with_counters);
    register_counts_free(&assembly.without);
    register_counts_free(&assembly.limits);
    return status;
}
