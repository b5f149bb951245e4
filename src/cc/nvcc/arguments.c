#include "cc/nvcc/arguments.h"

#include "base/file.h"
#include "base/oom.h"
#include "cc/shared/words.h"

#define DEEPEST_OPTIONS_FILE 16

struct reader {
    struct nvcc_arguments *arguments;
    bool generates, maps; /* Clang's two flags. */
    bool host_generates, host_maps;
    bool wants_gcov; /* A flag that nvcc would refuse has been taken out. */
    unsigned changes;
};

static bool starts_with(const char *word, const char *prefix)
{
    return span_starts_with(span_of_string(word), prefix);
}

static bool is_nvcc(const char *word)
{
    const char *name = word ? file_base_name(word) : "";

    return !strcmp(name, "nvcc") || starts_with(name, "nvcc-");
}

bool nvcc_arguments_match(char *const *words)
{
    return is_nvcc(words[0]) || (!strcmp(file_base_name(words[0]), "ccache") && is_nvcc(words[1]));
}

static bool is_gcov_flag(const char *word)
{
    return !strcmp(word, "--coverage") || !strcmp(word, "-coverage") ||
           !strcmp(word, "-fprofile-arcs") || !strcmp(word, "-ftest-coverage");
}

static bool is_pgo_flag(const char *word)
{
    return starts_with(word, "-fprofile-generate") || starts_with(word, "-fprofile-use") ||
           starts_with(word, "-fprofile-instr-use") || starts_with(word, "-fcs-profile-generate");
}

static void keep_first(struct buffer *kept, const char *word)
{
    if (!kept->size)
        buffer_append_string(kept, word);
}

static bool note_clang_flag(struct reader *reader, const char *word, bool *generates, bool *maps)
{
    struct buffer *name = &reader->arguments->profile_name;

    if (starts_with(word, "-fprofile-instr-generate=")) {
        buffer_truncate(name, 0);
        buffer_append_string(name, strchr(word, '=') + 1);
    } else if (!strcmp(word, "-fcoverage-mapping")) {
        return *maps = true;
    } else if (strcmp(word, "-fprofile-instr-generate") != 0) {
        return false;
    }
    return *generates = true;
}

/* nvcc parts them at commas, and its shell at blanks. */
static void read_host_flags(struct reader *reader, const char *list)
{
    static const char separators[] = ", \t\"'";
    struct buffer flag = {0};

    while (*(list += strspn(list, separators))) {
        buffer_truncate(&flag, 0);
        buffer_append(&flag, list, strcspn(list, separators));
        list += strcspn(list, separators);
        reader->arguments->coverage |= is_gcov_flag(buffer_string(&flag));
        note_clang_flag(reader, buffer_string(&flag), &reader->host_generates, &reader->host_maps);
        if (is_pgo_flag(buffer_string(&flag)))
            keep_first(&reader->arguments->host_pgo_flag, buffer_string(&flag));
    }
    buffer_free(&flag);
}

/* The value of the option at `words`, whether it is in the next word or follows an =. */
static const char *value_of(char *const *words, const char *brief, const char *full)
{
    struct span name = span_of(words[0], strcspn(words[0], "="));

    if (!span_is(name, brief) && !span_is(name, full))
        return NULL;
    return words[0][name.size] ? words[0] + name.size + 1 : words[1];
}

static bool forwards_value(char *const *words)
{
    return (starts_with(words[0], "-X") || span_ends_with(span_of_string(words[0]), "-options")) &&
           !strchr(words[0], '=') && words[1];
}

static void read_words(struct reader *reader, char *const *words, struct command *out, int depth);

/* Gives whether they are in `out`. Files that need no change are left for nvcc to read. */
static bool read_files(struct reader *reader, const char *paths, const char *separators,
                       struct command *out, int depth)
{
    struct command words = {0}, changed = {0};
    struct buffer path = {0}, text = {0};
    unsigned changes = reader->changes;
    bool readable = depth < DEEPEST_OPTIONS_FILE;

    while (readable && *(paths += strspn(paths, separators))) {
        buffer_truncate(&path, 0);
        buffer_append(&path, paths, strcspn(paths, separators));
        paths += strcspn(paths, separators);
        readable = !file_read(buffer_string(&path), &text);
        buffer_append_string(&text, "\n");
    }
    words_split(buffer_string(&text), &words);
    if (readable && words.words.count)
        read_words(reader, words.words.items, &changed, depth + 1);
    /* nvcc itself does not know @FILE. */
    readable &= reader->changes != changes || !*separators;
    if (readable)
        command_append(out, &changed);
    oom_unless(!words.failed && !changed.failed);
    command_free(&words);
    command_free(&changed);
    buffer_free(&path);
    buffer_free(&text);
    return readable;
}

/* Gives whether the word is one that nvcc does not know. */
static bool take_own_flag(struct reader *reader, const char *word)
{
    if (is_pgo_flag(word))
        keep_first(&reader->arguments->pgo_flag, word);
    else if (is_gcov_flag(word))
        reader->wants_gcov = true;
    else if (!note_clang_flag(reader, word, &reader->generates, &reader->maps))
        return false;
    reader->changes++;
    return true;
}

static void read_words(struct reader *reader, char *const *words, struct command *out, int depth)
{
    struct nvcc_arguments *arguments = reader->arguments;

    for (; *words; words++) {
        const char *host_flags = value_of(words, "-Xcompiler", "--compiler-options");
        const char *files = value_of(words, "-optf", "--options-file");
        const char *output = value_of(words, "-o", "--output-file");

        if (host_flags)
            read_host_flags(reader, host_flags);
        if (output) {
            buffer_truncate(&arguments->output, 0);
            buffer_append_string(&arguments->output, output);
        }
        arguments->keeps_files |= strstr(*words, "-keep") || strstr(*words, "-save-temps") ||
                                  strstr(*words, "-objdir-as-tempdir") ||
                                  !strcmp(*words, "-objtemp");
        arguments->lists_jobs |= !strcmp(*words, "-dryrun") || !strcmp(*words, "--dryrun");
        if (files && read_files(reader, files, ",", out, depth)) {
            words += files == words[1];
        } else if (forwards_value(words)) {
            command_add_all(out, words[0], words[1], NULL);
            words++;
        } else if (!(**words == '@' && read_files(reader, *words + 1, "", out, depth)) &&
                   !take_own_flag(reader, *words)) {
            command_add(out, *words);
        }
    }
}

/* nvcc adds the words of these variables to its own. */
static void read_variable(struct reader *reader, const char *name)
{
    struct command words = {0}, kept = {0};
    unsigned changes = reader->changes;
    struct buffer value = {0};

    words_split(getenv(name) ? getenv(name) : "", &words);
    if (words.words.count)
        read_words(reader, words.words.items, &kept, 0);
    for (size_t i = 0; i < kept.words.count; i++)
        buffer_printf(&value, strpbrk(kept.words.items[i], " \t") ? "\"%s\" " : "%s ",
                      kept.words.items[i]);
    oom_unless(!words.failed && !kept.failed && !value.failed &&
               (reader->changes == changes || !setenv(name, buffer_string(&value), 1)));
    command_free(&words);
    command_free(&kept);
    buffer_free(&value);
}

void nvcc_arguments_read(struct nvcc_arguments *arguments, char *const *words)
{
    struct reader reader = {.arguments = arguments};

    *arguments = (struct nvcc_arguments){0};
    command_add(&arguments->words, words[0]);
    read_variable(&reader, "NVCC_PREPEND_FLAGS");
    read_words(&reader, words + 1, &arguments->words, 0);
    read_variable(&reader, "NVCC_APPEND_FLAGS");
    /* A link needs only the first of clang's two flags. */
    reader.wants_gcov |= reader.generates || reader.maps;
    if (reader.wants_gcov)
        command_add(&arguments->words, "-Xcompiler=--coverage");
    arguments->coverage |= reader.wants_gcov || (reader.host_generates && reader.host_maps);
    oom_unless(!arguments->words.failed && !arguments->profile_name.failed &&
               !arguments->output.failed);
}

void nvcc_arguments_free(struct nvcc_arguments *arguments)
{
    command_free(&arguments->words);
    buffer_free(&arguments->profile_name);
    buffer_free(&arguments->output);
    buffer_free(&arguments->pgo_flag);
    buffer_free(&arguments->host_pgo_flag);
}
