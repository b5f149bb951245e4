#include "report/input/gcov.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "report/input/gcov_json.h"
#include "report/input/gcov_listing.h"
#include "report/llvm_tools.h"
#include "report/terminal.h"
#include "report/walk.h"

#define NOTES_SUFFIX ".gcno"
#define DATA_SUFFIX ".gcda"

/* Releases of gcc. */
#define OLDEST 8
#define FIRST_WITH_JSON 9
#define FIRST_WITH_CHECKSUM 12
#define CLANG 0 /* In place of a release of gcc. */

struct reader {
    struct gcov_object object;
    struct caveats *caveats;
    int release; /* That `tool` is for, if there is one. */
    struct buffer tool;
};

bool gcov_is_named(const char *path)
{
    return span_ends_with(span_of_string(path), NOTES_SUFFIX) ||
           span_ends_with(span_of_string(path), DATA_SUFFIX);
}

static void with_suffix(const char *path, const char *suffix, struct buffer *result)
{
    buffer_printf(result, "%.*s%s", (int)(strlen(path) - strlen(suffix)), path, suffix);
}

struct search {
    struct set *notes;
    bool found;
};

static bool note_file(const char *path, void *context)
{
    struct search *search = context;
    struct buffer notes = {0}, absolute = {0};
    char *real;

    if (!gcov_is_named(path))
        return true;
    with_suffix(path, NOTES_SUFFIX, &notes);
    path_normalise(buffer_span(&notes), &absolute);
    real = realpath(buffer_string(&notes), NULL);
    oom_unless(set_add(search->notes, real && gcov_is_named(real) ? span_of_string(real)
                                                                  : buffer_span(&absolute)) >= 0);
    search->found = true;
    free(real);
    buffer_free(&notes);
    buffer_free(&absolute);
    return true;
}

bool gcov_find(struct set *notes, const char *path)
{
    struct search search = {notes, false};

    if (walk_folder(path, WALK_OBJECTS | WALK_QUIETLY, note_file, &search) == -ENOTDIR)
        note_file(path, &search);
    return search.found;
}

/*
 * Notes start with a magic number, a version such as "B22*" for 12.2, a stamp, perhaps a
 * checksum, and from gcc 9 on the length and path of the compiler's folder. clang claims a version
 * of gcc's, but gives no path. Returns a negative errno if it cannot tell.
 */
static int read_release(const char *path)
{
    struct span bytes;
    int error = file_map(path, &bytes), release = CLANG;

    if (!error && (bytes.size < 12 || !span_starts_with(bytes, "oncg")))
        error = -ENOEXEC;
    if (!error && bytes.data[7] >= 'A')
        release = (bytes.data[7] - 'A') * 10 + bytes.data[6] - '0';
    if (release < OLDEST || (release >= FIRST_WITH_JSON &&
                             span_uint(bytes, release >= FIRST_WITH_CHECKSUM ? 20 : 16, 1) != '/'))
        release = CLANG;
    file_unmap(bytes);
    return error ? error : release;
}

/* The first line is "gcov (PACKAGE) VERSION", and perhaps more. */
static int release_of_gcov(const char *path)
{
    struct buffer out = {0}, ignored = {0};
    struct command command = {0};
    const char *package_end;
    int release;

    command_add_all(&command, path, "--version", NULL);
    command_run(&command, &out, &ignored);
    package_end = strchr(buffer_string(&out), ')');
    release = package_end ? (int)strtol(package_end + 1, NULL, 10) : 0;
    command_free(&command);
    buffer_free(&out);
    buffer_free(&ignored);
    return release;
}

static bool find_gcov(int release, const char *notes, struct buffer *path)
{
    const char *chosen = getenv("GCOV");
    char numbered[32];
    const char *names[] = {chosen, numbered, "gcov"};

    snprintf(numbered, sizeof(numbered), "gcov-%d", release);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        buffer_truncate(path, 0);
        if (names[i] && !process_find_program(names[i], path) &&
            release_of_gcov(buffer_string(path)) == release)
            return true;
    }
    log_warning("%s is from gcc %d, whose gcov was not found; set GCOV to it, or give --device",
                path_for_display(notes), release);
    return false;
}

static bool find_tool(struct reader *reader, int release, const char *notes)
{
    struct llvm_tool tool = {0};
    struct fault fault = {0};
    bool found;

    if (reader->tool.size && reader->release == release)
        return true;
    reader->release = release;
    found = release == CLANG ? !llvm_find("llvm-cov", INT_MAX, &tool, &fault)
                             : find_gcov(release, notes, &tool.path);
    if (fault.text[0])
        log_warning("%s is from clang, but %s", path_for_display(notes), fault.text);
    /* It may be run in another folder. */
    path_normalise(buffer_span(&tool.path), &reader->tool);
    buffer_free(&tool.path);
    return found;
}

/* These programs write into the current folder. */
static int read_listings(struct reader *reader, struct command *command, struct buffer *messages)
{
    int here = open(".", O_PATH | O_CLOEXEC), status;
    const char *temporary = getenv("TMPDIR");
    struct buffer folder = {0}, ignored = {0};

    buffer_printf(&folder, "%s/gpuprof-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    oom_unless(!folder.failed);
    command_add_all(command, "-b", "-c", "-x", reader->object.notes, NULL);
    if (here < 0 || !mkdtemp((char *)folder.data) || chdir(buffer_string(&folder)) < 0)
        status = -errno;
    else
        status = command_run(command, &ignored, messages);
    if (here >= 0 && fchdir(here) < 0)
        status = -errno;
    gcov_listing_add_folder(&reader->object, buffer_string(&folder));
    rmdir(buffer_string(&folder));
    if (here >= 0)
        close(here);
    buffer_free(&folder);
    buffer_free(&ignored);
    return status;
}

static int read_json(struct reader *reader, struct command *command, struct buffer *messages)
{
    struct buffer json = {0};
    int status;

    command_add_all(command, "--json-format", "--stdout", "--branch-probabilities",
                    reader->object.notes, NULL);
    status = command_run(command, &json, messages);
    if (!status && json.size && !gcov_json_add(&reader->object, buffer_string(&json)))
        status = -EBADMSG;
    buffer_free(&json);
    return status;
}

/* The first of its messages that is not to be expected, or NULL. */
static const char *find_complaint(struct buffer *messages)
{
    static const char *const harmless[] = {"assuming not executed", "no functions found",
                                           "open source file",      "No such file",
                                           "is newer than",         "the message is"};
    char *rest = (char *)messages->data;

    for (const char *line; (line = strsep(&rest, "\n"));) {
        bool expected = !*line;

        for (size_t i = 0; i < COUNT_OF(harmless); i++)
            expected |= strstr(line, harmless[i]) != NULL;
        if (!expected)
            return line;
    }
    return NULL;
}

static void read_object(struct reader *reader)
{
    struct buffer messages = {0};
    struct command command = {0};
    const char *complaint;
    int status;

    command_add_all(&command, "env", "LC_ALL=C", buffer_string(&reader->tool), NULL);
    if (reader->release == CLANG)
        command_add(&command, "gcov");
    status = reader->release >= FIRST_WITH_JSON ? read_json(reader, &command, &messages)
                                                : read_listings(reader, &command, &messages);
    complaint = find_complaint(&messages);
    if (status || complaint) {
        progress_clear();
        caveats_warn(reader->caveats, "the host's counts of %s are missing or wrong: %s",
                     path_for_display(reader->object.notes),
                     complaint    ? complaint
                     : status < 0 ? strerror(-status)
                                  : "gcov failed");
    }
    command_free(&command);
    buffer_free(&messages);
}

static uint64_t data_written_ns(const char *notes)
{
    struct buffer data = {0};
    struct stat status;
    uint64_t written_ns;

    with_suffix(notes, DATA_SUFFIX, &data);
    written_ns = stat(buffer_string(&data), &status) == 0 ? modified_ns(&status) : 0;
    buffer_free(&data);
    return written_ns;
}

bool gcov_add(struct model *model, const struct set *notes, struct caveats *caveats)
{
    struct reader reader = {.object.model = model, .caveats = caveats};
    bool done = true, any_ran = false;

    for (size_t i = 0; done && i < notes->members.count; i++) {
        const char *path = set_string(notes, i);
        int release = read_release(path);

        if (release < 0) {
            caveats_warn(caveats, "skipping %s: %s", path_for_display(path),
                         release == -ENOEXEC ? "it is not gcov's notes" : strerror(-release));
            continue;
        }
        done = find_tool(&reader, release, path);
        reader.object.notes = path;
        reader.object.has_device_code = false;
        reader.object.written_ns = data_written_ns(path);
        any_ran |= reader.object.written_ns != 0;
        progress_show("reading gcov data", i, notes->members.count);
        if (done)
            read_object(&reader);
    }
    progress_clear();
    if (done && reader.tool.size && !any_ran)
        caveats_warn(caveats,
                     "there is no " DATA_SUFFIX " beside %s or any other notes, so the host's code "
                     "shows as never run",
                     path_for_display(set_string(notes, 0)));
    gcov_object_free(&reader.object);
    buffer_free(&reader.tool);
    return done;
}
