#include "cc/nvptx.h"

#include <errno.h>

#include "base/file.h"
#include "base/hash.h"
#include "cc/assemble.h"
#include "cc/job.h"
#include "cc/loop_counters.h"
#include "cc/pack.h"

static bool is_front_end_profile(const struct command *flags)
{
    return job_has(flags, "-fprofile-instrument=clang");
}

static const char *action_of(const struct command *job)
{
    static const char *const actions[] = {"-emit-llvm-bc", "-emit-llvm", "-S"};

    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (job_has(job, actions[i]))
            return actions[i];
    return NULL;
}

static void add_counting_flags(const struct build *build, struct command *job,
                               const struct command *flags)
{
    job_append(job, flags);
    command_add_all(job, "-fprofile-update=atomic", "-mllvm",
                    "-instrprof-atomic-counter-update-all", NULL);
    /* Two increments merged into one with a choice of address could not be tuned. */
    command_add_all(job, "-mllvm", "-sink-common-insts=false", NULL);
    if (build->listing.clang_major >= 23)
        command_add_all(job, "-mllvm", "-offload-pgo-sampling=0", NULL);
}

/* Units with one id are merged by the linker, so it must cover all that shapes the tuned code. */
static uint64_t unit_id(const struct command *job, struct span bitcode)
{
    static const char *const shaping[] = {"-cuid=", "-O"};
    uint64_t id = hash_bytes(0, bitcode);

    for (size_t i = 0; i < COUNT_OF(shaping); i++) {
        const char *value = job_joined_value(job, shaping[i]);

        id = hash_bytes(id, span_of_string(value ? value : ""));
    }
    return id;
}

static int pack_file(struct build *build, const struct command *job, const char *path)
{
    struct pack_request request = {
        .raw_version = build->listing.clang_major >= 23 ? 11 : 10,
        .file_name = job_joined_value(job, "-fprofile-instrument-path="),
    };
    LLVMModuleRef module = NULL;
    struct buffer bitcode = {0};
    struct fault fault = {0};
    int error = llvm_open(build, job, &fault);

    if (!error)
        error = file_read(path, &bitcode);
    if (!error)
        error = llvm_read_module(buffer_span(&bitcode), &module, &fault);
    request.id = unit_id(job, buffer_span(&bitcode));
    if (!error && is_front_end_profile(job) && job_has(job, "-fopenmp"))
        error = loop_counters_mend(module);
    if (!error && is_front_end_profile(job))
        error = llvm_run_passes(module, "instrprof", &fault);
    if (!error)
        error = pack_module(module, &request, &fault);
    if (!error)
        error = llvm_write_module(module, path, &fault);
    llvm_close_module(module);
    buffer_free(&bitcode);
    return error ? build_fail(job_value(job, "-main-file-name"), fault_text(&fault, error)) : 0;
}

/*
 * The front end counts before any optimisation, so its IR is taken as it is. IR-level counters must
 * be placed at the very point of clang's pipeline where -fprofile-use will look for them, so that
 * pipeline runs whole; it then runs again, to do what the atomics kept it from.
 */
static int make_packed_bitcode(struct build *build, const struct command *job,
                               const struct command *flags, const char *path)
{
    struct command first = {0};
    int status;

    job_append(&first, job);
    add_counting_flags(build, &first, flags);
    job_replace(&first, action_of(job), "-emit-llvm-bc");
    job_set_value(&first, "-o", path);
    if (is_front_end_profile(flags))
        command_add(&first, "-disable-llvm-passes");
    if (job_has(job, "-fopenmp"))
        job_remove(&first, "-discard-value-names", 0);
    status = build_run(build, &first, NULL);
    if (!status)
        status = pack_file(build, &first, path);
    command_free(&first);
    return status;
}

int nvptx_instrument(struct build *build, struct command *job, const struct command *flags)
{
    const char *bitcode, *untuned = NULL;
    struct command second = {0};
    int status;

    /* Preprocessing, or the front end alone: a later job will see the result. */
    if (!action_of(job) || job_has(job, "-disable-llvm-passes")) {
        add_counting_flags(build, job, flags);
        return build_run(build, job, NULL);
    }
    bitcode = build_temporary(build, ".bc");
    status = make_packed_bitcode(build, job, flags, bitcode);

    job_append(&second, job);
    job_read_bitcode(&second, bitcode);
    if (!is_front_end_profile(flags)) { /* The first run has made these remarks. */
        job_remove(&second, "-Rpass", 0);
        command_add(&second, "-Wno-pass-failed");
    }
    if (!strcmp(action_of(job), "-S")) {
        untuned = build_temporary(build, ".ptx");
        job_set_value(&second, "-o", untuned);
    }
    if (!status)
        status = build_run(build, &second, NULL);
    command_free(&second);
    return status || !untuned ? status : assemble_tuned(build, job, untuned);
}
