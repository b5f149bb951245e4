#include "cc/nvcc/workplace.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/oom.h"
#include "cc/shared/folder.h"
#include "cc/shared/launch.h"

#define FOLDER_VARIABLE "GPUPROF_NVCC_FOLDER"

static const char *const tools[] = {"cicc", "cudafe++", "nvlink", "ptxas"};

static const char *last_path(const struct workplace *workplace)
{
    oom_unless(!workplace->paths.failed);
    return workplace->paths.words.items[workplace->paths.words.count - 1];
}

static const char *path_of(struct workplace *workplace, const char *name)
{
    command_addf(&workplace->paths, "%s/%s", buffer_string(&workplace->folder), name);
    return last_path(workplace);
}

const char *workplace_path(struct workplace *workplace, const char *ptx, const char *name,
                           const char *suffix)
{
    command_addf(&workplace->paths, "%s/%016" PRIx64 "-%s%s", buffer_string(&workplace->folder),
                 hash_bytes(0, span_of_string(ptx)), name, suffix);
    return last_path(workplace);
}

static void set_variable(const char *name, const char *value)
{
    oom_unless(!setenv(name, value, 1));
}

static void set_profile_variables(const struct nvcc_listing *listing)
{
    for (size_t i = 0; i < listing->variables.words.count; i++) {
        const char *word = listing->variables.words.items[i], *equals = strchr(word, '=');
        char *name = strndup(word, equals - word);

        oom_unless(name);
        if (*name)
            set_variable(name, equals + 1);
        free(name);
    }
}

static int fill_folder(struct workplace *workplace, struct span listing, struct span profile_name)
{
    char *self = realpath("/proc/self/exe", NULL);
    int error = self ? 0 : -errno;

    for (size_t i = 0; self && !error && i < COUNT_OF(tools); i++)
        error = symlink(self, path_of(workplace, tools[i])) ? -errno : 0;
    free(self);
    if (!error)
        error = file_overwrite(path_of(workplace, "listing"), listing);
    return error ? error : file_overwrite(path_of(workplace, "profile-name"), profile_name);
}

int workplace_make(struct workplace *workplace, struct span listing, struct span profile_name)
{
    int error, status = folder_make(&workplace->folder);
    const char *folder = buffer_string(&workplace->folder);

    if (status)
        return status;
    if (strchr(folder, ':'))
        return launch_fail(folder, "it cannot go on PATH: set TMPDIR to a folder without a colon");
    error = fill_folder(workplace, listing, profile_name);
    if (error)
        return launch_fail(folder, strerror(-error));
    set_profile_variables(&workplace->listing);
    command_addf(&workplace->paths, "%s:%s", folder,
                 getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    set_variable("PATH", last_path(workplace));
    set_variable("CICC_PATH", folder);
    set_variable(FOLDER_VARIABLE, folder);
    return 0;
}

bool workplace_is_tool(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (!strcmp(file_base_name(program), tools[i]))
            return getenv(FOLDER_VARIABLE);
    return false;
}

static void take_folder_off_path(struct workplace *workplace)
{
    const char *folders = getenv("PATH"), *own = buffer_string(&workplace->folder);
    const char *found = folders ? strstr(folders, own) : NULL;

    if (found) {
        command_addf(&workplace->paths, "%.*s%s", (int)(found - folders), folders,
                     found + strlen(own) + (found[strlen(own)] == ':'));
        set_variable("PATH", last_path(workplace));
    }
}

int workplace_open(struct workplace *workplace)
{
    struct buffer text = {0};
    int error;

    buffer_printf(&workplace->folder, "%s", getenv(FOLDER_VARIABLE));
    unsetenv(FOLDER_VARIABLE);
    take_folder_off_path(workplace);
    error = file_read(path_of(workplace, "listing"), &text);
    if (!error)
        error = file_read(path_of(workplace, "profile-name"), &workplace->profile_name);
    nvcc_listing_parse(&workplace->listing, buffer_string(&text));
    buffer_free(&text);
    return error ? launch_fail(last_path(workplace), strerror(-error)) : 0;
}

bool workplace_stands_in_for_cicc(const struct workplace *workplace)
{
    const char *folder = getenv("CICC_PATH");

    return folder && span_is(buffer_span(&workplace->folder), folder);
}

const char *workplace_cicc(struct workplace *workplace)
{
    const char *folder = nvcc_listing_variable(&workplace->listing, "CICC_PATH");

    command_addf(&workplace->paths, "%s/cicc", folder ? folder : "");
    return folder && !access(last_path(workplace), X_OK) ? last_path(workplace) : "cicc";
}

void workplace_note_use(struct workplace *workplace)
{
    file_overwrite(path_of(workplace, "used"), (struct span){0});
}

bool workplace_was_used(struct workplace *workplace)
{
    return !access(path_of(workplace, "used"), F_OK);
}

void workplace_free(struct workplace *workplace)
{
    buffer_free(&workplace->folder);
    buffer_free(&workplace->profile_name);
    nvcc_listing_free(&workplace->listing);
    command_free(&workplace->paths);
}
