#include "report/format/caveats.h"

#include "base/log.h"
#include "report/format/markup.h"
#include "report/terminal.h"

#define MOST_MESSAGES 3

void format_caveats_messages(const struct caveats *caveats)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        const struct set *sentences = &caveats->sentences[kind];
        size_t unlisted = caveats->unlisted[kind];
        size_t listed = sentences->members.count - (unlisted > 0);
        size_t unprinted = 0;

        for (size_t i = 0; i < listed; i++)
            if (set_find(&caveats->printed, sentences->members.items[i]) < 0 &&
                unprinted++ < MOST_MESSAGES)
                log_warning("%s", set_string(sentences, i));
        if (unlisted || unprinted > MOST_MESSAGES)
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

void format_caveats_markup(FILE *out, const struct caveats *caveats, const char *before,
                           const char *after)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        for (size_t i = 0; i < caveats->sentences[kind].members.count; i++) {
            fprintf(out, "%s%s: ", before, caveat_label(kind));
            markup_text(out, set_string(&caveats->sentences[kind], i));
            fputs(after, out);
        }
    }
}

void format_caveats_labels(const struct caveats *caveats, struct buffer *labels)
{
    for (int kind = 0; kind < CAVEAT_KINDS; kind++)
        if (caveats->sentences[kind].members.count)
            buffer_printf(labels, "%s%s", labels->size ? ", " : "", caveat_label(kind));
}

void format_caveats_json(FILE *out, const struct caveats *caveats, json_object *object)
{
    json_object *list =
        caveats_any(caveats) ? json_put(object, "caveats", json_object_new_array()) : NULL;

    for (int kind = 0; kind < CAVEAT_KINDS; kind++) {
        for (size_t i = 0; i < caveats->sentences[kind].members.count; i++) {
            json_object *caveat = json_append(list, json_object_new_object());

            json_put(caveat, "kind", json_text(caveat_key(kind)));
            json_put(caveat, "message", json_text(set_string(&caveats->sentences[kind], i)));
        }
    }
    json_print(out, object);
    json_object_put(object);
}
