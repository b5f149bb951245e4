#include "report/source_text.h"

#include <errno.h>

#include "base/file.h"
#include "base/oom.h"
#include "report/utf8.h"

#define QUOTE_WIDTH 60
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void source_text_read(struct source_text *text, const char *path)
{
    struct span rest;

    /* Unlike a read, this does not wait on a pipe that a mapping happens to name. */
    text->error = file_map(path, &rest);
    buffer_append_span(&text->bytes, rest);
    file_unmap(rest);
    oom_unless(!text->bytes.failed);
    rest = buffer_span(&text->bytes);
    if (span_starts_with(rest, BYTE_ORDER_MARK))
        rest = span_skip(rest, strlen(BYTE_ORDER_MARK));
    while (rest.size) {
        size_t size = 0;

        while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r')
            size++;
        oom_unless(array_push(&text->lines, span_of(rest.data, size)));
        rest = span_skip(rest, size);
        rest = span_skip(rest, span_starts_with(rest, "\r\n") ? 2 : 1);
    }
}

struct span source_text_line(const struct source_text *text, uint32_t number)
{
    return number && number <= text->lines.count ? text->lines.items[number - 1] : (struct span){0};
}

char *source_text_quote(const struct source_text *text, uint32_t number)
{
    struct span rest = source_text_line(text, number);
    size_t size = 0;
    char *quote;

    while (rest.size && (rest.data[0] == ' ' || rest.data[0] == '\t'))
        rest = span_skip(rest, 1);
    while (size < rest.size &&
           (size < QUOTE_WIDTH || (size < QUOTE_WIDTH + 3 && (rest.data[size] & 0xc0) == 0x80)))
        size++;
    quote = utf8_copy(span_of(rest.data, size));
    for (char *tab = quote; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return quote;
}

void source_text_free(struct source_text *text)
{
    buffer_free(&text->bytes);
    free(text->lines.items);
    *text = (struct source_text){0};
}
