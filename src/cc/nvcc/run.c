#include "cc/nvcc/run.h"

#include "base/log.h"
#include "cc/nvcc/gcov_folder.h"
#include "cc/nvcc/workplace.h"
#include "cc/shared/folder.h"
#include "cc/shared/launch.h"

static bool list_jobs(const struct nvcc_arguments *arguments, struct buffer *text)
{
    struct command query = {0};
    struct buffer out = {0};
    int status;

    command_append(&query, &arguments->words);
    command_add(&query, "--dryrun");
    status = command_run(&query, &out, text);
    command_free(&query);
    buffer_free(&out);
    return !status;
}

static bool some_cicc_has(const struct nvcc_listing *listing, const char *word)
{
    for (size_t i = 0; i < listing->jobs.count; i++)
        if (nvcc_job_runs(&listing->jobs.items[i], "cicc") &&
            command_has(&listing->jobs.items[i], word))
            return true;
    return false;
}

static bool host_is_gcc(const struct nvcc_listing *listing)
{
    const struct command *job = nvcc_listing_find(listing, "cudafe++");

    return job && nvcc_job_value(job, "--gnu_version") && !command_has(job, "--pgc++") &&
           !command_has(job, "--icc") && !command_has(job, "--clang");
}

/* The profile would set PATH and CICC_PATH again. All else that it sets, the workplace has set. */
static void do_without_profile(const struct nvcc_listing *listing, struct command *command)
{
    const char *libdevice = nvcc_listing_variable(listing, "NVVMIR_LIBRARY_DIR");

    if (!libdevice)
        return;
    command_add(command, "--dont-use-profile");
    if (!nvcc_job_value(command, "-ldir") && !nvcc_job_value(command, "--libdevice-directory"))
        command_add_all(command, "--libdevice-directory", libdevice, NULL);
}

/* It runs its own tools unless the workplace has been made. */
static int run_nvcc(const struct nvcc_arguments *arguments, struct workplace *workplace)
{
    const char *nvcc = arguments->words.words.items[0];
    struct buffer gcov_folder = {0};
    struct command command = {0};
    int status;

    command_append(&command, &arguments->words);
    if (workplace->folder.size)
        do_without_profile(&workplace->listing, &command);
    /* The link finds a twin by its bytes. */
    if (some_cicc_has(&workplace->listing, "--device-c") &&
        !command_has(&command, "--no-compress") && !command_has(&command, "-no-compress"))
        command_add(&command, "--no-compress");
    /* gcc would inline small functions before it adds counters, and count no calls of them. */
    if (host_is_gcc(&workplace->listing))
        command_add(&command, "-Xcompiler=-fno-early-inlining");
    gcov_folder_prepare(arguments, &workplace->listing, &gcov_folder, &command);
    status = command_run(&command, NULL, NULL);
    gcov_folder_tidy(&gcov_folder);
    command_free(&command);
    if (status < 0)
        return launch_cannot_start(nvcc, status);
    if (!status && workplace->folder.size && nvcc_listing_find(&workplace->listing, "cicc") &&
        !workplace_was_used(workplace))
        return launch_fail(nvcc, "it ran cicc out of gpuprof-cc's sight, so the device code has no "
                                 "counters: name the toolkit's own nvcc, and not a wrapper");
    return status;
}

static int check_flags(const struct nvcc_arguments *arguments)
{
    if (arguments->pgo_flag.size)
        return launch_fail(buffer_string(&arguments->pgo_flag),
                           "nvcc cannot use a profile: build with clang for PGO, or with "
                           "--coverage for counts");
    if (arguments->host_pgo_flag.size)
        log_warning("%s: it is for the host alone, since nvcc cannot use a profile: build with "
                    "clang for PGO of device code",
                    buffer_string(&arguments->host_pgo_flag));
    return 0;
}

int nvcc_run(const struct nvcc_arguments *arguments)
{
    struct workplace workplace = {0};
    struct buffer text = {0};
    int status = check_flags(arguments);
    bool counts;

    if (status)
        return status;
    /* If nvcc refuses the command, it says why when it is run again. */
    if (!arguments->coverage || arguments->lists_jobs || !list_jobs(arguments, &text))
        return launch_become(arguments->words.words.items);
    nvcc_listing_parse(&workplace.listing, buffer_string(&text));
    counts = nvcc_listing_find(&workplace.listing, "cicc") ||
             nvcc_listing_find(&workplace.listing, "nvlink");
    if (some_cicc_has(&workplace.listing, "--emit-optix-ir")) {
        log_warning("--optix-ir: OptiX compiles this code itself, so it gets no counters");
        counts = false;
    }
    if (some_cicc_has(&workplace.listing, "-olto") || some_cicc_has(&workplace.listing, "-lto"))
        status = launch_fail("-dlto", "code that is generated at the link cannot get counters: "
                                      "for coverage, use -rdc=true alone, and sm_NN for lto_NN");
    launch_outlive_signals();
    if (!status && counts)
        status =
            workplace_make(&workplace, buffer_span(&text), buffer_span(&arguments->profile_name));
    if (!status)
        status = run_nvcc(arguments, &workplace);
    folder_remove(&workplace.folder);
    workplace_free(&workplace);
    buffer_free(&text);
    launch_die_of_signal();
    return status;
}
