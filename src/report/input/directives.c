#include "report/input/directives.h"

#include <ctype.h>

#include "base/oom.h"

/* Each word stands between spaces. */
#define OUTLINED " target teams parallel task taskloop "
#define LOOPS " for distribute simd loop taskloop sections tile unroll "
#define IN_PLACE " single masked master critical ordered section taskgroup scope data compare "
#define WITHOUT_STATEMENT " declare begin end update enter exit cancel cancellation requires "

static struct span take_word(struct span *rest)
{
    size_t size = 0;
    struct span word;

    while (rest->size && (isblank(rest->data[0]) || rest->data[0] == '\\'))
        *rest = span_skip(*rest, 1);
    while (size < rest->size && (isalnum(rest->data[size]) || rest->data[size] == '_'))
        size++;
    span_take(rest, size ? size : rest->size > 0, &word);
    return word;
}

static bool is_among(struct span word, const char *words)
{
    for (const char *at = words; (at = strchr(at, ' ')) && at[1]; at++)
        if (span_equal(word, span_of(at + 1, strcspn(at + 1, " "))))
            return true;
    return false;
}

/* The name is the words before the first clause that has parentheses. */
static bool classify(struct span rest, struct directive *directive)
{
    bool in_place = false;

    directive->is_loop = span_contains(rest, "untied");
    for (struct span word; (word = take_word(&rest)).size && !span_is(word, "(");) {
        if (is_among(word, WITHOUT_STATEMENT))
            return false;
        directive->is_outlined =
            is_among(word, OUTLINED) || (directive->is_outlined && !span_is(word, "data"));
        directive->is_loop |= is_among(word, LOOPS);
        in_place |= is_among(word, IN_PLACE);
    }
    return directive->is_outlined || directive->is_loop || in_place;
}

static bool is_empty(struct span line)
{
    struct span word = take_word(&line);

    return !word.size || (span_is(word, "/") && span_starts_with(line, "/"));
}

void directives_find(struct directives *directives, const struct source_text *text)
{
    struct buffer joined = {0};

    for (uint32_t number = 1; number <= text->lines.count; number++) {
        struct span rest = source_text_line(text, number);
        struct directive directive = {.line = number};

        if (!span_is(take_word(&rest), "#") || !span_is(take_word(&rest), "pragma") ||
            !span_is(take_word(&rest), "omp"))
            continue;
        buffer_truncate(&joined, 0);
        buffer_append_span(&joined, rest);
        while (span_ends_with(source_text_line(text, number), "\\"))
            buffer_append_span(&joined, source_text_line(text, ++number));
        while (number < text->lines.count && is_empty(source_text_line(text, number + 1)))
            number++;
        directive.last_line = number;
        oom_unless(!classify(buffer_span(&joined), &directive) ||
                   array_push(&directives->list, directive));
    }
    buffer_free(&joined);
}
