#include "cc/shared/twin.h"

#include <stdio.h>

#define MAGIC "gpuprof twin 1\n"

/*
 * LLVM's readers skip a block whose number they do not know. Its header has two words: the code 1
 * in 2 bits, the number in 8 and a width in 4; then the length in words. ELF ignores what follows.
 */
#define BLOCK_START (1U | 103U << 2 | 2U << 10)
#define BLOCK_HEADER_SIZE 8

static void begin_block(struct buffer *out, size_t size)
{
    buffer_append(out, (uint32_t[]){BLOCK_START, size / 4}, BLOCK_HEADER_SIZE);
}

void twin_append(struct buffer *code, enum twin_kind kind, struct twin_origin origin,
                 struct span twin)
{
    struct twin_label label = {MAGIC, kind, align_up(code->size, 4), .twin_size = twin.size};

    snprintf(label.triple, sizeof(label.triple), "%s", origin.triple ? origin.triple : "");
    snprintf(label.processor, sizeof(label.processor), "%s",
             origin.processor ? origin.processor : "");
    snprintf(label.source, sizeof(label.source), "%s", origin.source ? origin.source : "");
    buffer_align(code, 4);
    begin_block(code, sizeof(label) + align_up(twin.size, 4));
    buffer_append(code, &label, sizeof(label));
    buffer_append_span(code, twin);
    buffer_align(code, 4);
}

static bool is_sound(const struct twin_label *label)
{
    return label->kind <= TWIN_WITH_LARGER_FRAMES && !label->triple[sizeof(label->triple) - 1] &&
           !label->processor[sizeof(label->processor) - 1] &&
           !label->source[sizeof(label->source) - 1];
}

static bool read_at(struct span bytes, size_t at, struct twin *found)
{
    const struct twin_label *label = &found->label;
    uint64_t before;

    if (!span_read(bytes, at, &found->label, sizeof(*label)) || !is_sound(label))
        return false;
    before = (uint64_t)label->code_size + BLOCK_HEADER_SIZE;
    return at >= before && span_uint(bytes, at - BLOCK_HEADER_SIZE, 4) == BLOCK_START &&
           span_slice(bytes, at - before, before + sizeof(*label) + align_up(label->twin_size, 4),
                      &found->whole) &&
           span_slice(found->whole, 0, label->code_size, &found->code) &&
           span_slice(found->whole, before + sizeof(*label), label->twin_size, &found->twin);
}

bool twin_next(struct span *rest, struct twin *found)
{
    for (size_t at = 0; at < rest->size; at++) {
        const uint8_t *magic = memmem(rest->data + at, rest->size - at, MAGIC, sizeof(MAGIC));

        if (!magic)
            break;
        at = magic - rest->data;
        if (read_at(*rest, at, found)) {
            *rest = span_skip(*rest, found->whole.data + found->whole.size - rest->data);
            return true;
        }
    }
    return false;
}

bool twin_replace(const struct twin *twin, struct span code, struct buffer *out)
{
    size_t used = align_up(code.size, 4) + BLOCK_HEADER_SIZE;

    if (used >= twin->whole.size)
        return false;
    buffer_append_span(out, code);
    buffer_append_zeros(out, used - BLOCK_HEADER_SIZE - code.size);
    begin_block(out, twin->whole.size - used);
    buffer_append_zeros(out, twin->whole.size - used);
    return true;
}
