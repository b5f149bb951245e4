#include "cc/clang/arguments.h"

#include <errno.h>

#include "base/file.h"
#include "cc/shared/words.h"

#define DEEPEST_RESPONSE_FILE 16

/* A file that cannot be read is left for the compiler to complain of. */
static void add_expanded(struct command *command, const char *word, int depth)
{
    struct command words = {0};
    struct buffer text = {0};

    if (word[0] == '@' && depth < DEEPEST_RESPONSE_FILE && !file_read(word + 1, &text))
        words_split(buffer_string(&text), &words);
    else
        command_add(command, word);
    for (size_t i = 0; i < words.words.count; i++)
        add_expanded(command, words.words.items[i], depth + 1);
    command->failed |= words.failed;
    command_free(&words);
    buffer_free(&text);
}

static bool starts_with_any(const char *word, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (span_starts_with(span_of_string(word), *prefixes))
            return true;
    return false;
}

static bool asks_for_profile(const char *word)
{
    return starts_with_any(word, (const char *const[]){"-fprofile-generate", "-fprofile-instr-",
                                                       "-fprofile-use", "-fcs-profile-generate",
                                                       "-fcoverage-m", NULL});
}

static bool is_profile_flag(const char *word)
{
    return asks_for_profile(word) ||
           starts_with_any(
               word,
               (const char *const[]){
                   "-fno-profile-generate", "-fno-profile-instr-", "-fno-profile-use",
                   "-fcoverage-", "-fno-coverage-", "-fprofile-list=", "-fprofile-remapping-file=",
                   "-fprofile-function-groups=", "-fprofile-selected-function-group=", NULL});
}

/* These also say how coverage mappings name files. */
static bool is_path_flag(const char *word)
{
    return starts_with_any(
        word, (const char *const[]){"-ffile-prefix-map=", "-ffile-compilation-dir=", NULL});
}

/* Options whose next word is for another tool, or for one side only. */
static bool forwards_next_word(const char *word)
{
    return !strcmp(word, "-mllvm") || (word[0] == '-' && word[1] == 'X' && word[2]);
}

static const char *scope_of(const char *option)
{
    static const char *const prefixes[] = {"-Xarch_", "-Xopenmp-target="};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts_with(span_of_string(option), prefixes[i]))
            return option + strlen(prefixes[i]);
    return strcmp(option, "-Xopenmp-target") ? NULL : "device";
}

static void sort_flags(struct arguments *arguments)
{
    char **words = arguments->all.words.items;
    bool is_flang =
        strstr(file_base_name(words[0]), "flang"); /* It lacks the options that quiet it. */

    command_add(&arguments->driver, words[0]);
    for (words++; *words; words++) {
        bool pair = forwards_next_word(words[0]) && words[1];
        const char *scope = pair ? scope_of(words[0]) : "device", *flag = words[pair];
        bool for_device = scope && strcmp(scope, "host") != 0;

        arguments->profiles |= scope && asks_for_profile(flag);
        if (for_device && (is_profile_flag(flag) || is_path_flag(flag)))
            command_add_all(&arguments->device, scope, flag, NULL);
        arguments->gcov |= !pair && (!strcmp(flag, "--coverage") || !strcmp(flag, "-coverage") ||
                                     !strcmp(flag, "-fprofile-arcs"));
        arguments->verbose |= !pair && !strcmp(flag, "-v");
        /* With no host job, the driver would call a bare flag unused, though we do use it. */
        if (!pair && is_profile_flag(flag) && !is_flang)
            command_add_all(&arguments->driver, "--start-no-unused-arguments", flag,
                            "--end-no-unused-arguments", NULL);
        else if (!pair || !for_device || !is_profile_flag(flag))
            command_add_all(&arguments->driver, words[0], pair ? flag : NULL, NULL);
        words += pair;
    }
}

int arguments_read(struct arguments *arguments, char *const *words)
{
    *arguments = (struct arguments){0};
    command_add(&arguments->all, *words);
    while (*++words)
        add_expanded(&arguments->all, *words, 0);
    if (arguments->all.failed)
        return -ENOMEM;
    sort_flags(arguments);
    if (arguments->gcov && !arguments->profiles)
        command_add_all(&arguments->device, "device", "-fprofile-instr-generate", "device",
                        "-fcoverage-mapping", NULL);
    return arguments->driver.failed || arguments->device.failed ? -ENOMEM : 0;
}

void arguments_free(struct arguments *arguments)
{
    command_free(&arguments->all);
    command_free(&arguments->driver);
    command_free(&arguments->device);
}

void arguments_for_device(const struct arguments *arguments, const char *triple,
                          const char *processor, struct command *flags)
{
    for (size_t i = 0; i < arguments->device.words.count; i += 2) {
        const char *scope = arguments->device.words.items[i];

        if (!strcmp(scope, "device") || (processor && !strcmp(scope, processor)) ||
            span_starts_with(span_of_string(triple), scope))
            command_add(flags, arguments->device.words.items[i + 1]);
    }
}
