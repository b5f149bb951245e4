#include "cc/clang/devlib.h"

#include "base/file.h"
#include "cc/clang/job.h"

#define SAMPLING_OPTION "-offload-pgo-sampling="

__asm__(".pushsection .rodata\n"
        "devlib_text: .incbin \"" DEVLIB_SOURCE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char devlib_text[] __attribute__((visibility("hidden")));

/* Functions that differ from the job's in these are not inlined, or not linked at all. */
static void copy_target(const struct command *job, struct command *to)
{
    for (size_t i = 1; i + 1 < job->words.count; i++) {
        const char *word = job->words.items[i];

        if (!strcmp(word, "-triple") || !strcmp(word, "-target-cpu") ||
            !strcmp(word, "-target-feature") || !strcmp(word, "-mrelocation-model") ||
            !strcmp(word, "-pic-level"))
            command_add_all(to, word, job->words.items[i + 1], NULL);
        else if (span_starts_with(span_of_string(word), "-mcode-object-version="))
            command_add(to, word);
    }
}

int devlib_add(struct build *build, struct command *job, const struct command *flags)
{
    const char *source = build_temporary(build, ".c"), *bitcode = build_temporary(build, ".bc");
    const char *sampling = job_joined_value(job, SAMPLING_OPTION);
    int status = file_overwrite(source, span_of_string(devlib_text));
    struct command compile = {0};

    if (status)
        return launch_fail(source, strerror(-status));
    if (!sampling)
        sampling = job_joined_value(job, "-" SAMPLING_OPTION);
    command_add_all(&compile, job->words.items[0], "-cc1", "-O2", "-emit-llvm-bc", NULL);
    copy_target(job, &compile);
    if (sampling && strcmp(sampling, "0") != 0)
        command_add(&compile, "-DGPUPROF_SAMPLING");
    command_add_all(&compile, "-o", bitcode, "-x", "c", source, NULL);
    status = build_run(build, &compile, NULL);
    command_free(&compile);

    command_append(job, flags);
    command_add(job, "-fprofile-update=atomic");
    if (!sampling && build->listing.clang_major >= 23)
        command_add_all(job, "-mllvm", SAMPLING_OPTION "0", NULL);
    /* Under -save-temps, a later job runs the passes that call the library. */
    if (!command_has(job, "-disable-llvm-passes"))
        command_add_all(job, "-mlink-bitcode-file", bitcode, NULL);
    return status;
}
