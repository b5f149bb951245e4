#include "cc/clang/flang.h"

#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cc/clang/job.h"
#include "profile/triple.h"

bool flang_job_is_for_gpu(const struct command *job)
{
    const char *triple = job_value(job, "-triple");

    return command_has(job, "-fc1") && job_action(job) && triple &&
           (triple_is_amd(triple) || triple_is_nvidia(triple));
}

/* Those that mean the same to both compilers. */
static void copy_options(const struct command *from, struct command *to)
{
    static const char *const with_value[] = {
        "-triple", "-target-cpu", "-target-feature",           "-mrelocation-model", "-pic-level",
        "-mllvm",  "-o",          "-fopenmp-host-ir-file-path"};

    for (char **word = from->words.items + 2; *word; word++) {
        for (size_t i = 0; i < COUNT_OF(with_value) && word[1]; i++)
            if (!strcmp(*word, with_value[i]))
                command_add_all(to, word[0], word[1], NULL);
        if (span_starts_with(span_of_string(*word), "-O") ||
            span_starts_with(span_of_string(*word), "-vectorize-") ||
            span_starts_with(span_of_string(*word), "-mcode-object-version="))
            command_add(to, *word);
    }
}

int flang_hand_over(struct build *build, struct command *job)
{
    const char *bitcode = build_temporary(build, ".bc"), *input = job_input(job);
    struct command next = {0};
    int status;

    command_add_all(&next, build_clang(build), "-cc1", job_action(job), "-main-file-name",
                    input ? file_base_name(input) : "", NULL);
    copy_options(job, &next);
    command_add_all(&next, "-x", "ir", bitcode, NULL);
    job_remove(job, "-fprofile-", 0);
    /* Loops are left for clang, which has the profile. */
    job_remove(job, "-vectorize-", 0);
    command_add(job, "-fno-unroll-loops");
    job_replace(job, job_action(job), "-emit-llvm-bc");
    job_set_value(job, "-o", bitcode);
    status = build_run(build, job, NULL);
    command_free(job);
    *job = next;
    return status;
}

void flang_explain_failure(const struct build *build, const struct command *job)
{
    struct buffer runtime = {0};

    buffer_printf(&runtime, "%s/../lib/" TRIPLE_AMDGPU "/libompdevice.a",
                  buffer_string(&build->listing.compiler_folder));
    if (build->listing.is_flang && job_is_linker_wrapper(job) &&
        job_joined_value(job, "--should-extract=gfx") && access(buffer_string(&runtime), F_OK) < 0)
        log_warning(
            "this flang has no OpenMP device runtime (%s), so its target regions do not link, "
            "with or without counters",
            buffer_string(&runtime));
    buffer_free(&runtime);
}
