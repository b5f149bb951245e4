#include "cc/nvcc/gcov_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "base/set.h"

/* No folder without this file is ever emptied. */
#define TAG ".gpuprof-cc"

/* NAME.o if the job compiles to tmpxft_PID_NUMBERS_NAME.o, and that is not the device link's. */
static const char *temporary_object(const struct command *job)
{
    const char *output = nvcc_job_value(job, "-o"), *name = output ? file_base_name(output) : "";

    if (!command_has(job, "-c") || !span_starts_with(span_of_string(name), "tmpxft_") ||
        !span_ends_with(span_of_string(name), ".o") ||
        span_ends_with(span_of_string(name), "_dlink.o") || !(name = strchr(name, '-')))
        return NULL;
    return name + strspn(name, "-0123456789");
}

static void remove_files(const char *path, bool keeps_notes)
{
    DIR *folder = opendir(path);
    int descriptor = folder ? dirfd(folder) : -1;

    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(folder));) {
        struct span name = span_of_string(entry->d_name);

        if (!span_is(name, TAG) && !(keeps_notes && span_ends_with(name, ".gcno")))
            unlinkat(descriptor, entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

/* NULL, or why it cannot be had. */
static const char *claim(const char *path)
{
    struct buffer tag = {0};
    const char *problem = NULL;

    buffer_printf(&tag, "%s/" TAG, path);
    oom_unless(!tag.failed);
    if (!mkdir(path, 0777))
        file_overwrite(buffer_string(&tag), (struct span){0});
    else if (errno != EEXIST)
        problem = strerror(errno);
    if (!problem && access(buffer_string(&tag), F_OK))
        problem = "it is not gpuprof-cc's";
    buffer_free(&tag);
    return problem;
}

void gcov_folder_prepare(const struct nvcc_arguments *arguments, const struct nvcc_listing *listing,
                         struct buffer *folder, struct command *command)
{
    const char *output = arguments->output.size ? buffer_string(&arguments->output) : "a.out";
    struct set names = {0};
    const char *problem;
    struct stat status;
    size_t objects = 0;

    for (size_t i = 0; i < listing->jobs.count; i++) {
        const char *name = temporary_object(&listing->jobs.items[i]);

        objects += name != NULL;
        oom_unless(!name || set_add(&names, span_of_string(name)) >= 0);
    }
    problem = names.members.count < objects ? "two sources have the same name" : NULL;
    set_free(&names);
    if (!objects || arguments->keeps_files || (!stat(output, &status) && !S_ISREG(status.st_mode)))
        return;
    buffer_printf(folder, "%s-gcov", output);
    oom_unless(!folder->failed);
    if (problem || (problem = claim(buffer_string(folder)))) {
        log_warning("the host's coverage cannot be kept in %s: %s; compile with -c, and then link",
                    buffer_string(folder), problem);
        buffer_free(folder);
        return;
    }
    remove_files(buffer_string(folder), false);
    command_add_all(command, "--keep", "--keep-dir", buffer_string(folder), NULL);
}

void gcov_folder_tidy(struct buffer *folder)
{
    if (folder->size)
        remove_files(buffer_string(folder), true);
    buffer_free(folder);
}
