#include "cc/clang/build.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cc/clang/job.h"
#include "cc/shared/folder.h"

static int make_folder(struct build *build)
{
    if (folder_make(&build->folder))
        return EXIT_FAILURE;
    /* The driver names temporary files for its jobs, and leaves removing them to whoever runs
     * those. */
    setenv("TMPDIR", buffer_string(&build->folder), 1);
    return 0;
}

const char *build_temporary(struct build *build, const char *suffix)
{
    struct command *names = &build->temporaries;

    command_addf(names, "%s/%zu%s", buffer_string(&build->folder), names->words.count, suffix);
    if (names->failed)
        exit(launch_fail("cannot go on", strerror(ENOMEM)));
    return names->words.items[names->words.count - 1];
}

/* Like the driver, falls back on a response file when the command is too long for the system. */
static int run_at_any_length(struct build *build, const struct command *job, struct buffer *out,
                             struct buffer *err)
{
    int status = command_run(job, out, err);
    struct command shortened = {0};
    struct buffer text = {0};
    const char *path;

    if (status != -E2BIG)
        return status;
    for (size_t i = 1; i < job->words.count; i++) {
        buffer_append_string(&text, "\"");
        for (const char *at = job->words.items[i]; *at; at++)
            buffer_printf(&text, strchr("\"\\", *at) ? "\\%c" : "%c", *at);
        buffer_append_string(&text, "\"\n");
    }
    path = build_temporary(build, ".rsp");
    command_add(&shortened, job->words.items[0]);
    command_addf(&shortened, "@%s", path);
    status = text.failed ? -ENOMEM : file_overwrite(path, buffer_span(&text));
    if (!status)
        status = command_run(&shortened, out, err);
    command_free(&shortened);
    buffer_free(&text);
    return status;
}

static const char *tool_name(const struct command *job)
{
    const char *name = file_base_name(job->words.items[0]);

    return command_has(job, "--eh-frame-hdr") || strstr(name, "linker") ? "linker" : name;
}

int build_try(struct build *build, const struct command *job, struct buffer *err)
{
    return run_at_any_length(build, job, NULL, err);
}

void build_remove_output(const struct command *job)
{
    const char *output = job_output(job);
    struct stat file;

    if (output && lstat(output, &file) == 0 && S_ISREG(file.st_mode))
        unlink(output);
}

int build_report_failure(struct build *build, const struct command *job, int status,
                         const struct buffer *err)
{
    if (status < 0)
        return launch_cannot_start(job->words.items[0], status);
    if (err)
        file_write_all(STDERR_FILENO, buffer_span(err));
    build_remove_output(job);
    if (!job_is_compiler(job) || status != 1)
        fprintf(stderr,
                "%s: error: %s command failed with exit code %d (use -v to see invocation)\n",
                file_base_name(build->arguments.all.words.items[0]), tool_name(job), status);
    /* ptxas fails with 255, which the driver takes for a crash: it writes a report and gives 1. */
    return status == 255 && !command_has(&build->arguments.all, "-fno-crash-diagnostics") ? 1
                                                                                          : status;
}

int build_run(struct build *build, const struct command *job, struct buffer *err)
{
    int status = build_try(build, job, err);

    return status ? build_report_failure(build, job, status, err) : 0;
}

/* Runs `job` for a result of our own, in `path`. Its warnings have been shown before. */
static int run_aside(struct build *build, struct command *job, const char *path)
{
    struct buffer warnings = {0};
    int status;

    job_drop_side_outputs(job);
    job_set_value(job, "-o", path);
    status = build_run(build, job, &warnings);
    buffer_free(&warnings);
    command_free(job);
    return status;
}

void build_note_plain_front_end(struct build *build, const struct command *job)
{
    command_free(&build->plain_front_end);
    command_append(&build->plain_front_end, job);
}

int build_plain_output(struct build *build, const struct command *job, struct buffer *text)
{
    const char *path = build_temporary(build, ".plain"), *bitcode = NULL;
    struct command front_end = {0}, back_end = {0};
    int status = 0;

    command_append(&back_end, job);
    if (build->plain_front_end.words.count &&
        command_has(job, job_output(&build->plain_front_end))) {
        bitcode = build_temporary(build, ".bc");
        job_replace(&back_end, job_output(&build->plain_front_end), bitcode);
        command_append(&front_end, &build->plain_front_end);
        status = run_aside(build, &front_end, bitcode);
    }
    if (!status)
        status = run_aside(build, &back_end, path);
    command_free(&back_end);
    if (!status && (status = file_read(path, text)))
        return launch_fail(path, strerror(-status));
    return status;
}

static bool is_supported(const struct listing *listing)
{
    return listing->clang_major >= OLDEST_CLANG && listing->clang_major <= NEWEST_CLANG;
}

static int check_compiler(const char *compiler, const struct listing *listing)
{
    if (!listing->clang_major) {
        log_warning("%s is not clang: build with clang %d to %d or with nvcc, or profile its "
                    "binaries as they are with 'gpuprof-exec --instrument'",
                    compiler, OLDEST_CLANG, NEWEST_CLANG);
    } else if (!is_supported(listing)) {
        log_warning("%s is clang %u, which is not supported: use clang %d to %d", compiler,
                    listing->clang_major, OLDEST_CLANG, NEWEST_CLANG);
    } else {
        return 0;
    }
    return EXIT_FAILURE;
}

/* For a link, or for --coverage, any compiler will do. */
static int leave_to_compiler(struct listing *listing)
{
    listing_free(listing);
    *listing = (struct listing){0};
    return 0;
}

static int ask_identity(struct build *build, struct listing *listing);

/* `query` has -###, which makes the driver list its jobs rather than run them. */
static int ask_driver(struct build *build, const struct command *query, struct listing *listing)
{
    struct buffer out = {0}, text = {0};
    int status = run_at_any_length(build, query, &out, &text);

    if (status < 0)
        status = launch_cannot_start(query->words.items[0], status);
    else if (listing_parse(listing, buffer_string(&text), build->arguments.verbose))
        status = launch_fail("cannot read the compiler's jobs", strerror(ENOMEM));
    else if (!is_supported(listing) && !build->arguments.profiles)
        status = leave_to_compiler(listing);
    else if (!listing->clang_major && query->words.count > 2)
        status = ask_identity(build, listing);
    else if (check_compiler(query->words.items[0], listing))
        status = EXIT_FAILURE;
    else if (status || strstr(buffer_string(&listing->diagnostics), "error: ")) {
        file_write_all(STDERR_FILENO, buffer_span(&listing->diagnostics));
        status = status ? status : EXIT_FAILURE;
    }
    buffer_free(&out);
    buffer_free(&text);
    return status;
}

/* Clang answers --version, --help and the like without its banner, and with no jobs. */
static int ask_identity(struct build *build, struct listing *listing)
{
    struct command query = {0};
    int status;

    command_add_all(&query, build->arguments.all.words.items[0], "-###", NULL);
    status = ask_driver(build, &query, listing);
    command_free(&query);
    return status;
}

/* To link relocatable HIP code, the driver itself writes one job's input, and removes it at exit.
 */
static int write_hip_stub(const struct listing *listing)
{
    for (size_t i = 0; i < listing->jobs.count && listing->hip_stub.size; i++) {
        for (char **word = listing->jobs.items[i].words.items; *word; word++) {
            int error = span_ends_with(span_of_string(*word), ".mcin")
                            ? file_overwrite(*word, buffer_span(&listing->hip_stub))
                            : 0;

            if (error)
                return launch_fail(*word, strerror(-error));
        }
    }
    return 0;
}

int build_plan(struct build *build)
{
    const struct command *driver = &build->arguments.driver;
    struct command query = {0};
    int status = make_folder(build);
    bool plain = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    command_add_all(&query, driver->words.items[0], "-###", NULL);
    /* The driver would see that its output is ours, and not a terminal. */
    if (isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 && !plain)
        command_add(&query, "-fcolor-diagnostics");
    if (command_has(driver, "--hip-link") || command_has(driver, "-fgpu-rdc"))
        command_add_all(&query, "--start-no-unused-arguments", "-fhip-dump-offload-linker-script",
                        "--end-no-unused-arguments", NULL);
    for (size_t i = 1; i < driver->words.count; i++)
        command_add(&query, driver->words.items[i]);
    if (!status)
        status = ask_driver(build, &query, &build->listing);
    command_free(&query);
    return status ? status : write_hip_stub(&build->listing);
}

int build_plan_objects(struct build *build, struct listing *listing)
{
    struct command query = {0};
    int status;

    command_append(&query, &build->arguments.driver);
    while (command_has(&query, "-S") && !query.failed)
        job_replace(&query, "-S", "-c");
    command_add(&query, "-###");
    status = ask_driver(build, &query, listing);
    command_free(&query);
    return status;
}

const char *build_clang(struct build *build)
{
    struct command *names = &build->temporaries;

    if (!build->listing.is_flang)
        return build->arguments.all.words.items[0];
    command_addf(names, "%s/clang", buffer_string(&build->listing.compiler_folder));
    if (names->failed)
        exit(launch_fail("cannot go on", strerror(ENOMEM)));
    return names->words.items[names->words.count - 1];
}

int build_profile_flags(struct build *build, const struct command *job, struct command *flags)
{
    struct listing listing = {0};
    struct command query = {0};
    int status;

    command_add_all(&query, build_clang(build), "-###", "-c", "-x", "c++", "/dev/null", NULL);
    arguments_for_device(&build->arguments, job_device_triple(job), job_value(job, "-target-cpu"),
                         &query);
    status = ask_driver(build, &query, &listing);
    for (size_t i = 0; !status && listing.jobs.count && i < listing.jobs.items[0].words.count;
         i++) {
        const char *word = listing.jobs.items[0].words.items[i];

        if (!strncmp(word, "-fprofile-", strlen("-fprofile-")) ||
            !strncmp(word, "-fcoverage-", strlen("-fcoverage-")))
            command_add(flags, word);
    }
    command_free(&query);
    listing_free(&listing);
    return status;
}

void build_free(struct build *build)
{
    folder_remove(&build->folder);
    arguments_free(&build->arguments);
    listing_free(&build->listing);
    command_free(&build->temporaries);
    command_free(&build->plain_front_end);
}
