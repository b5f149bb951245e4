#include "report/walk.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "profile/mapping.h"
#include "profile/raw.h"

enum file_type file_type_of(const char *path)
{
    struct span name = span_of_string(file_base_name(path));
    Elf64_Ehdr start = {0};
    int fd;

    if (span_ends_with(name, MAPPING_SUFFIX))
        return FILE_OTHER;
    if (span_ends_with(name, ".profraw"))
        return FILE_PROFILE;
    fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return FILE_OTHER;
    if (read(fd, &start, sizeof(start)) < 0)
        start = (Elf64_Ehdr){0};
    close(fd);
    if (raw_version(span_of(&start, sizeof(start))))
        return FILE_PROFILE;
    if (!memcmp(start.e_ident, ELFMAG, SELFMAG) &&
        (start.e_type == ET_EXEC || start.e_type == ET_DYN))
        return FILE_BINARY;
    return FILE_OTHER;
}

bool file_is_new(struct set *seen, const struct stat *status)
{
    uint64_t identity[] = {status->st_dev, status->st_ino};
    size_t known = seen->members.count;

    oom_unless(set_add(seen, span_of(identity, sizeof(identity))) >= 0);
    return seen->members.count > known;
}

/* What CMake compiles to learn about the compiler lies directly in these folders. */
static bool is_cmake_trial(const char *name)
{
    return !strncmp(name, "CompilerId", strlen("CompilerId")) || !strcmp(name, "CMakeTmp") ||
           !strcmp(name, "CMakeScratch");
}

static bool is_wanted(const char *name, unsigned flags)
{
    if (!strcmp(name, "CMakeFiles") || !strcmp(name, ".libs"))
        return flags & WALK_OBJECTS;
    return name[0] != '.' && !(flags & WALK_OBJECTS && is_cmake_trial(name));
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int type_of_entry(const struct dirent *entry, const char *path)
{
    struct stat status;
    int type = entry->d_type;

    if (type == DT_UNKNOWN && lstat(path, &status) == 0)
        type = IFTODT(status.st_mode);
    if (type == DT_LNK && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        type = DT_REG;
    return type;
}

/* 1 if the visitor has had enough. */
static int walk_one(const char *folder, unsigned flags, struct set *queue, walk_visit visit,
                    void *context)
{
    const char *slash = span_ends_with(span_of_string(folder), "/") ? "" : "/";
    struct buffer path = {0};
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, by_name);
    bool more = true;

    if (count < 0)
        return -errno;
    for (int i = 0; i < count; i++) {
        int type;

        buffer_truncate(&path, 0);
        buffer_printf(&path, "%s%s%s", folder, slash, entries[i]->d_name);
        oom_unless(!path.failed);
        type = is_wanted(entries[i]->d_name, flags)
                   ? type_of_entry(entries[i], buffer_string(&path))
                   : DT_UNKNOWN;
        if (type == DT_DIR)
            oom_unless(set_add(queue, buffer_span(&path)) >= 0);
        else if (type == DT_REG && more)
            more = visit(buffer_string(&path), context);
        free(entries[i]);
    }
    free(entries);
    buffer_free(&path);
    return !more;
}

int walk_folder(const char *folder, unsigned flags, walk_visit visit, void *context)
{
    struct set queue = {0};
    int result = walk_one(folder, flags, &queue, visit, context), error = result < 0 ? result : 0;

    for (size_t i = 0; i < queue.members.count && result != 1; i++) {
        result = walk_one(set_string(&queue, i), flags, &queue, visit, context);
        if (result < 0 && !(flags & WALK_QUIETLY))
            log_warning("skipping %s: %s", set_string(&queue, i), strerror(-result));
    }
    set_free(&queue);
    return error;
}
