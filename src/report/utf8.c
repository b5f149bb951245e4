#include "report/utf8.h"

#include <iconv.h>

#include "base/oom.h"

char *utf8_copy(struct span bytes)
{
    static iconv_t converter;
    size_t room = strlen(UTF8_REPLACEMENT) * bytes.size;
    char *text = malloc(room + 1), *to = text;

    if (!converter)
        converter = iconv_open("UTF-8", "UTF-8");
    oom_unless(text && (intptr_t)converter != -1);
    while (bytes.size) {
        char *from = (char *)bytes.data;

        iconv(converter, &from, &(size_t){strnlen(from, bytes.size)}, &to, &room);
        bytes = span_skip(bytes, from - (char *)bytes.data);
        if (bytes.size) {
            to = stpcpy(to, UTF8_REPLACEMENT);
            room -= strlen(UTF8_REPLACEMENT);
            bytes = span_skip(bytes, 1);
        }
    }
    *to = 0;
    return text;
}
