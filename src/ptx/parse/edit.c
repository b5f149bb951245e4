#include "ptx/parse/edit.h"

#include <errno.h>
#include <stdlib.h>

struct buffer *edits_replace(struct edits *edits, uint32_t start, uint32_t end)
{
    edits->text.failed |= !array_push(&edits->list, (struct edit){start, end, edits->text.size, 0});
    return &edits->text;
}

static int in_text_order(const void *left, const void *right)
{
    const struct edit *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

int edits_apply(struct edits *edits, struct span original, struct buffer *out)
{
    struct edit *list = edits->list.items;
    size_t count = edits->list.count;
    uint32_t done = 0;

    if (edits->text.failed)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        list[i].last = i + 1 < count ? list[i + 1].first : edits->text.size;
    if (count)
        qsort(list, count, sizeof(*list), in_text_order);

    for (size_t i = 0; i < count; i++) {
        if (list[i].start < done)
            return -EINVAL;
        buffer_append(out, original.data + done, list[i].start - done);
        buffer_append(out, buffer_string(&edits->text) + list[i].first,
                      list[i].last - list[i].first);
        done = list[i].end;
    }
    buffer_append_span(out, span_skip(original, done));
    return buffer_status(out);
}

void edits_free(struct edits *edits)
{
    free(edits->list.items);
    buffer_free(&edits->text);
}
