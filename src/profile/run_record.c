#include "profile/run_record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "profile/pattern.h"

#define MAGIC "gpuprof-run "
#define FORMAT_VERSION 1

/* For each sort of fact, and in bytes. With every byte escaped, that is under LARGEST_FILE. */
#define MOST_FACTS 100
#define LONGEST_TEXT 1000
#define LARGEST_FILE (2 * MIB)

static const struct {
    const char *word;
    int numbers;
    enum fact_kind overflow; /* Kinds with the same one are of one sort. */
} kinds[FACT_KINDS] = {
    [FACT_UNSAVED] = {"unsaved", 3, FACT_MORE_UNSAVED},
    [FACT_UNREAD] = {"unread", 3, FACT_MORE_UNSAVED},
    [FACT_SAVED] = {"saved", 3, FACT_MORE_UNSAVED},
    [FACT_SKIPPED] = {"skipped", 0, FACT_MORE_MESSAGES},
    [FACT_APPROXIMATE] = {"approximate", 0, FACT_MORE_MESSAGES},
    [FACT_WARNING] = {"warning", 0, FACT_MORE_MESSAGES},
    [FACT_EARLIER] = {"earlier", 1, FACT_MORE_EARLIER},
    [FACT_MORE_UNSAVED] = {"more-unsaved", 1, FACT_NONE},
    [FACT_MORE_MESSAGES] = {"more-messages", 0, FACT_NONE},
    [FACT_MORE_EARLIER] = {"more-earlier", 1, FACT_NONE},
};

bool fact_is_of_process(const struct fact *fact)
{
    return kinds[fact->kind].overflow == FACT_MORE_UNSAVED;
}

static const char *text_of(const struct fact *fact)
{
    return fact->text ? fact->text : "";
}

struct fact *run_record_find(const struct run_record *record, const struct fact *like)
{
    for (size_t i = 0; i < record->facts.count; i++) {
        struct fact *fact = &record->facts.items[i];

        if (fact_is_of_process(like)
                ? fact_is_of_process(fact) && fact->pid == like->pid &&
                      fact->birth_ns == like->birth_ns
                : fact->kind == like->kind && (!kinds[like->kind].overflow ||
                                               !strncmp(fact->text, text_of(like), LONGEST_TEXT)))
            return fact;
    }
    return NULL;
}

/* In place of `old`, or else at the end. */
static void put(struct run_record *record, struct fact *old, struct fact fact)
{
    char *text = strndup(text_of(&fact), LONGEST_TEXT);

    fact.text = text;
    if (text && old) {
        free((char *)old->text);
        *old = fact;
    } else if (!text || !array_push(&record->facts, fact)) {
        free(text);
        record->failed = true;
    }
}

static void add_overflow(struct run_record *record, const struct fact *fact)
{
    struct fact more = {.kind = kinds[fact->kind].overflow};
    struct fact *old = run_record_find(record, &more);

    if (more.kind == FACT_MORE_UNSAVED)
        more.count = 1 + (old ? old->count : 0);
    else if (more.kind == FACT_MORE_EARLIER)
        more.written_ns =
            old && old->written_ns > fact->written_ns ? old->written_ns : fact->written_ns;
    put(record, old, more);
}

bool run_record_add(struct run_record *record, const struct fact *fact)
{
    enum fact_kind overflow = kinds[fact->kind].overflow;
    struct fact *old = run_record_find(record, fact);
    size_t alike = 0;

    for (size_t i = 0; overflow && !old && i < record->facts.count; i++)
        alike += kinds[record->facts.items[i].kind].overflow == overflow;
    if (alike >= MOST_FACTS)
        add_overflow(record, fact);
    else
        put(record, old, *fact);
    return alike < MOST_FACTS;
}

void run_record_remove(struct run_record *record, struct fact *fact)
{
    free((char *)fact->text);
    memmove(fact, fact + 1, (record->facts.items + --record->facts.count - fact) * sizeof(*fact));
}

bool run_record_calls_earlier(const struct run_record *record, const char *file,
                              const struct raw_stamp *stamp)
{
    const struct fact *named =
        run_record_find(record, &(struct fact){.kind = FACT_EARLIER, .text = file});
    const struct fact *more = run_record_find(record, &(struct fact){.kind = FACT_MORE_EARLIER});

    if (!stamp->created_ns)
        return false;
    if (named)
        return named->written_ns == stamp->written_ns;
    return more && stamp->written_ns <= more->written_ns &&
           pattern_names_profile(buffer_string(&record->name), file);
}

/* Splits off what precedes the next `separator`, or all if there is none. */
static struct span take_until(struct span *rest, char separator)
{
    const uint8_t *end = rest->size ? memchr(rest->data, separator, rest->size) : NULL;
    struct span part = span_of(rest->data, end ? (size_t)(end - rest->data) : rest->size);

    *rest = span_skip(*rest, part.size + 1);
    return part;
}

static bool take_number(struct span *line, uint64_t *number)
{
    struct span digits = take_until(line, ' ');

    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return false;
        *number = *number * 10 + (digits.data[i] - '0');
    }
    return digits.size;
}

static bool unescape(struct span text, struct buffer *plain)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        char digits[4] = "", *end;

        if (byte == '\\') {
            span_read(text, i + 1, digits, 3);
            byte = (uint8_t)strtoul(digits, &end, 8);
            if (end != digits + 3)
                return false;
            i += 3;
        }
        if (!byte)
            return false;
        buffer_append(plain, &byte, 1);
    }
    return true;
}

static bool parse_fact(struct span line, struct run_record *record)
{
    struct span word = take_until(&line, ' ');
    struct fact fact = {.kind = FACT_NONE + 1};
    struct buffer text = {0};
    bool sound = true;

    while (!span_is(word, kinds[fact.kind].word))
        if (++fact.kind == FACT_KINDS)
            return false;
    for (int i = 0; i < kinds[fact.kind].numbers; i++)
        sound = sound && take_number(&line, &fact.numbers[i]);
    sound = sound && unescape(line, &text);
    fact.text = buffer_string(&text);
    if (sound)
        run_record_add(record, &fact);
    record->failed |= text.failed;
    buffer_free(&text);
    return sound;
}

bool run_record_has_magic(struct span bytes)
{
    return span_starts_with(bytes, MAGIC);
}

int run_record_parse(struct span text, struct run_record *record, struct fault *fault)
{
    struct span rest = span_skip(text, strlen(MAGIC)), line = take_until(&rest, '\n');
    uint64_t version;
    bool sound;

    if (!run_record_has_magic(text) || !take_number(&line, &version))
        return fault_set(fault, ENOEXEC, "it is not the record of a run");
    if (version != FORMAT_VERSION)
        return fault_set(fault, ENOTSUP, "run record version %" PRIu64 " is not supported (%d is)",
                         version, FORMAT_VERSION);
    sound = span_ends_with(text, "\n") && take_number(&line, &record->created_ns) &&
            take_number(&line, &record->written_ns) && take_number(&line, &record->job) &&
            unescape(line, &record->name);
    while (sound && rest.size)
        sound = parse_fact(take_until(&rest, '\n'), record);
    if (record->failed || record->name.failed)
        return -ENOMEM;
    return sound ? 0 : fault_set(fault, EINVAL, "it is damaged");
}

int run_record_read(const char *path, bool follow, struct run_record *record, struct fault *fault)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW)), error = 0;
    struct buffer text = {0};
    struct stat status;

    if (fd < 0 && errno != ELOOP)
        return -errno;
    /* Installers are called *.run too, and can be huge. */
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size <= LARGEST_FILE)
        error = file_read_all(fd, &text);
    if (fd >= 0)
        close(fd);
    if (!error)
        error = run_record_parse(buffer_span(&text), record, fault);
    buffer_free(&text);
    return error;
}

static void end_line(const char *text, struct buffer *out)
{
    if (*text)
        buffer_append_string(out, " ");
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '\\')
            buffer_printf(out, "\\%03o", *text);
        else
            buffer_append(out, text, 1);
    }
    buffer_append_string(out, "\n");
}

int run_record_print(const struct run_record *record, struct buffer *text)
{
    buffer_printf(text, MAGIC "%d %" PRIu64 " %" PRIu64 " %" PRIu64, FORMAT_VERSION,
                  record->created_ns, record->written_ns, record->job);
    end_line(buffer_string(&record->name), text);
    for (size_t i = 0; i < record->facts.count; i++) {
        const struct fact *fact = &record->facts.items[i];

        buffer_append_string(text, kinds[fact->kind].word);
        for (int j = 0; j < kinds[fact->kind].numbers; j++)
            buffer_printf(text, " %" PRIu64, fact->numbers[j]);
        end_line(fact->text, text);
    }
    return record->failed || record->name.failed ? -ENOMEM : buffer_status(text);
}

void run_record_free(struct run_record *record)
{
    for (size_t i = 0; i < record->facts.count; i++)
        free((char *)record->facts.items[i].text);
    free(record->facts.items);
    buffer_free(&record->name);
    *record = (struct run_record){0};
}
