#include "cuda/instrument/saved_source.h"

#include <inttypes.h>

#include "base/hash.h"
#include "core/totals.h"
#include "image/image.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define LONGEST_NAME 60

/* The first word after `keyword` that is followed by a parenthesis and is no attribute. */
static struct span name_after(const char *text, const char *keyword)
{
    for (const char *at = strstr(text, keyword); at && *at && *at != '{';) {
        size_t size = strspn(at, WORD_LETTERS);

        if (size && at[size + strspn(at + size, " \t\n")] == '(' && strncmp(at, "__", 2) != 0)
            return span_of(at, size < LONGEST_NAME ? size : LONGEST_NAME);
        at += size ? size : 1;
    }
    return (struct span){0};
}

/* The name comes from the text alone, so that every compile of it has the same file. */
static int save(const char *text, struct span title, const char *extension, struct buffer *path)
{
    struct buffer name = {0};
    int error;

    if (title.size)
        buffer_printf(&name, "%.*s.", SPAN_FORMAT(title));
    buffer_printf(&name, "%016" PRIx64 ".%s", hash_bytes(0, span_of_string(text)), extension);
    buffer_truncate(path, 0);
    error = buffer_status(&name);
    if (!error)
        error = totals_save_beside(TRIPLE_NVPTX, buffer_string(&name), span_of_string(text), path);
    buffer_free(&name);
    return error;
}

int saved_source_locate(const struct input *input, struct buffer *path)
{
    const char *text;
    struct span title;

    if (!path->size)
        return save(buffer_string(&input->bytes), (struct span){0}, "ptx", path);
    text = input_find_source(input, buffer_string(path));
    if (!text)
        return 0;
    title = name_after(text, "__global__");
    return save(text, title.size ? title : name_after(text, "__device__"), "cu", path);
}
