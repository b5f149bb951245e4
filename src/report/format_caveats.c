#include "report/format_caveats.h"

#include "base/log.h"
#include "report/output.h"
#include "report/terminal.h"

#define MOST_MESSAGES 3

void format_caveats_messages(const struct caveats *caveats)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        const struct set *sentences = &caveats->sentences[kind];
        size_t unlisted = caveats->unlisted[kind];
        size_t listed = sentences->members.count - (unlisted > 0);
        size_t shown = listed < MOST_MESSAGES ? listed : MOST_MESSAGES;

        for (size_t i = 0; i < shown; i++)
            log_warning("%s", set_string(sentences, i));
        if (listed + unlisted > shown)
            log_warning("%s: %zu in all", caveat_label(kind), listed + unlisted);
    }
}

void format_caveats_lines(FILE *out, const struct caveats *caveats, const char *prefix)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        for (size_t i = 0; i < caveats->sentences[kind].members.count; i++) {
            fprintf(out, "%s%s: ", prefix, caveat_label(kind));
            print_safely(out, set_string(&caveats->sentences[kind], i));
            putc('\n', out);
        }
    }
}

void format_caveats_html(FILE *out, const struct caveats *caveats)
{
    if (!caveats_any(caveats))
        return;
    fputs("<ul id='caveats' style='border:2px solid #c60;padding:1em 2em'>", out);
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        for (size_t i = 0; i < caveats->sentences[kind].members.count; i++) {
            fprintf(out, "<li><b>%s:</b> ", caveat_label(kind));
            for (const char *at = set_string(&caveats->sentences[kind], i); *at; at++) {
                if (strchr("<>&'", *at))
                    fprintf(out, "&#%d;", *at);
                else
                    putc(*at, out);
            }
            fputs("</li>", out);
        }
    }
    fputs("</ul>", out);
}

void format_caveats_json(FILE *out, const struct caveats *caveats, struct span object)
{
    const uint8_t *end = object.size ? memrchr(object.data, '}', object.size) : NULL;
    const char *separator = "";

    if (!end || !caveats_any(caveats)) {
        fwrite(object.data, 1, object.size, out);
        return;
    }
    fwrite(object.data, 1, end - object.data, out);
    fputs(",\"caveats\":[", out);
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        for (size_t i = 0; i < caveats->sentences[kind].members.count; i++) {
            fprintf(out, "%s\n{\"kind\":\"%s\",\"message\":", separator, caveat_key(kind));
            output_json_string(out, set_string(&caveats->sentences[kind], i));
            putc('}', out);
            separator = ",";
        }
    }
    fputs("\n]}\n", out);
}
