#include "report/format/markup.h"

#include <ctype.h>
#include <stdlib.h>

#include "report/utf8.h"

void markup_span(FILE *out, struct span bytes)
{
    char *text = utf8_copy(bytes);

    for (const char *at = text; *at; at++) {
        if (*at == '<' || *at == '>' || *at == '&' || *at == '"' || *at == '\'') {
            fprintf(out, "&#%d;", *at);
        } else if ((unsigned char)*at < ' ' && *at != '\t') {
            fputs(UTF8_REPLACEMENT, out);
        } else if (*at == '\xef' && at[1] == '\xbf' && (at[2] == '\xbe' || at[2] == '\xbf')) {
            fputs(UTF8_REPLACEMENT, out); /* XML forbids U+FFFE and U+FFFF too. */
            at += 2;
        } else {
            putc_unlocked(*at, out);
        }
    }
    free(text);
}

void markup_text(FILE *out, const char *text)
{
    markup_span(out, span_of_string(text));
}

void markup_path(FILE *out, const char *path)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (isalnum(*at) || strchr("/._-", *at))
            putc(*at, out);
        else
            fprintf(out, "%%%02X", *at);
    }
}
