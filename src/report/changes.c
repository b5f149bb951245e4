#include "report/changes.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/oom.h"
#include "base/process.h"

struct git {
    const char *ref;
    struct buffer top, out;
};

/* The arguments end with NULL. The output replaces `git->out`. */
__attribute__((sentinel)) static bool run_git(struct git *git, const char *if_silent, ...)
{
    struct buffer messages = {0};
    struct command command = {0};
    va_list arguments;
    int status;

    command_add_all(&command, "git", "-C", git->top.size ? buffer_string(&git->top) : ".", NULL);
    va_start(arguments, if_silent);
    for (const char *word; (word = va_arg(arguments, const char *));)
        command_add(&command, word);
    va_end(arguments);
    buffer_truncate(&git->out, 0);
    status = command_run(&command, &git->out, &messages);
    if (status < 0)
        log_warning("--changed needs git: %s", strerror(-status));
    else if (status)
        log_warning("--changed %s: %.*s", git->ref,
                    (int)strcspn(messages.size ? buffer_string(&messages) : if_silent, "\n"),
                    messages.size ? buffer_string(&messages) : if_silent);
    command_free(&command);
    buffer_free(&messages);
    return !status;
}

static void take_output_line(struct git *git, struct buffer *line)
{
    buffer_append(line, git->out.data, git->out.size - (git->out.size > 0));
}

static void add_range(struct changes *changes, const struct git *git, const char *name,
                      struct changed_range range)
{
    struct buffer path = {0};
    long position;

    buffer_printf(&path, "%s/%s", buffer_string(&git->top), name);
    position = set_add(&changes->paths, buffer_span(&path));
    oom_unless(position >= 0);
    if ((size_t)position == changes->files.count)
        oom_unless(array_push(&changes->files, (struct changed_file){0}));
    oom_unless(array_push(&changes->files.items[position].ranges, range));
    buffer_free(&path);
}

/* git puts an unusual name in quotes, with C's escapes, and a tab after one with a space. */
static void read_name(const char *text, struct buffer *name)
{
    static const char letters[] = "abtnvfr", codes[] = "\a\b\t\n\v\f\r";
    bool quoted = *text == '"';

    buffer_truncate(name, 0);
    for (text += quoted; *text && *text != (quoted ? '"' : '\t'); text++) {
        char character = *text;

        if (quoted && character == '\\' && strspn(text + 1, "01234567") >= 3) {
            character = (char)((text[1] - '0') * 64 + (text[2] - '0') * 8 + text[3] - '0');
            text += 3;
        } else if (quoted && character == '\\' && text[1]) {
            character = *++text;
            if (strchr(letters, character))
                character = codes[strchr(letters, character) - letters];
        }
        buffer_append(name, &character, 1);
    }
}

/* A hunk starts "@@ -OLD +FIRST,COUNT @@", where a count of 1 is left out. */
static void read_diff(struct changes *changes, struct git *git)
{
    char *rest = (char *)git->out.data;
    struct buffer name = {0};
    unsigned long added = 0;

    for (char *line, *at; (line = strsep(&rest, "\n"));) {
        if (added && *line == '+') {
            added--;
        } else if (!strncmp(line, "+++ ", 4)) {
            read_name(line + 4, &name);
        } else if (!strncmp(line, "@@ ", 3) && (at = strchr(line, '+'))) {
            uint32_t first = strtoul(at + 1, &at, 10);

            added = *at == ',' ? strtoul(at + 1, NULL, 10) : 1;
            if (added)
                add_range(changes, git, buffer_string(&name),
                          (struct changed_range){first, first + added - 1});
        }
    }
    buffer_free(&name);
}

bool changes_read(struct changes *changes, const char *ref)
{
    bool is_range = strstr(ref, ".."), done;
    struct git git = {.ref = ref};
    struct buffer base = {0};

    done = run_git(&git, "git failed", "rev-parse", "--show-toplevel", NULL);
    take_output_line(&git, &git.top);
    if (is_range) {
        buffer_append_string(&base, ref);
    } else {
        done = done && run_git(&git, "it has no commit in common with HEAD; is the clone shallow?",
                               "merge-base", ref, "HEAD", NULL);
        take_output_line(&git, &base);
    }
    done = done && run_git(&git, "git diff failed", "diff", "--unified=0", "--inter-hunk-context=0",
                           "--no-color", "--no-ext-diff", "--no-textconv", "--no-prefix", "--text",
                           "--find-renames", buffer_string(&base), "--", NULL);
    if (done)
        read_diff(changes, &git);
    if (done && !is_range) {
        done = run_git(&git, "git ls-files failed", "ls-files", "-z", "--others",
                       "--exclude-standard", NULL);
        for (size_t at = 0; done && at < git.out.size; at += strlen((char *)git.out.data + at) + 1)
            add_range(changes, &git, (char *)git.out.data + at,
                      (struct changed_range){1, UINT32_MAX});
    }
    buffer_free(&git.top);
    buffer_free(&git.out);
    buffer_free(&base);
    return done;
}

const struct changed_file *changes_find(const struct changes *changes, const char *path)
{
    char *real = realpath(path, NULL);
    long position = set_find(&changes->paths, span_of_string(real ? real : path));

    free(real);
    return position < 0 ? NULL : &changes->files.items[position];
}

static int compare_with_range(const void *line, const void *member)
{
    const struct changed_range *range = member;

    return *(const uint32_t *)line < range->first ? -1 : *(const uint32_t *)line > range->last;
}

bool changes_touch(const struct changed_file *file, uint32_t line)
{
    return file && bsearch(&line, file->ranges.items, file->ranges.count,
                           sizeof(struct changed_range), compare_with_range);
}

void changes_free(struct changes *changes)
{
    for (size_t i = 0; i < changes->files.count; i++)
        free(changes->files.items[i].ranges.items);
    free(changes->files.items);
    set_free(&changes->paths);
}
