#include "cuda/instrument/origin.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "image/fatbin.h"
#include "image/identify.h"

static void input_free(struct input *input)
{
    buffer_free(&input->bytes);
    buffer_free(&input->ptxas_options);
    buffer_free(&input->sources);
}

struct input *origin_add_input(struct origin *origin, int type, struct span bytes,
                               struct span ptxas_options, const struct jit_options *options)
{
    struct input input = {.type = type};

    if (options)
        input.options = *options;
    buffer_append_span(&input.bytes, bytes);
    buffer_append_span(&input.ptxas_options, ptxas_options);
    if (!input.bytes.failed && !input.ptxas_options.failed && array_push(&origin->inputs, input))
        return &origin->inputs.items[origin->inputs.count - 1];
    input_free(&input);
    origin->incomplete = true;
    return NULL;
}

struct input *origin_copy_input(struct origin *origin, const struct input *input)
{
    struct input *copy = origin_add_input(origin, input->type, buffer_span(&input->bytes),
                                          buffer_span(&input->ptxas_options), &input->options);

    if (copy)
        buffer_append_span(&copy->sources, buffer_span(&input->sources));
    origin->incomplete |= input->ptxas_options.failed || (copy && copy->sources.failed);
    return copy;
}

bool origin_has_input(const struct origin *origin, int type)
{
    for (size_t i = 0; i < origin->inputs.count; i++)
        if (origin->inputs.items[i].type == type)
            return true;
    return false;
}

void origin_copy_settings(struct origin *to, const struct origin *from)
{
    to->options = from->options;
    to->relocatable = from->relocatable;
    to->linker = from->linker;
    buffer_append_span(&to->linker_options, buffer_span(&from->linker_options));
    to->incomplete = from->incomplete || from->linker_options.failed || to->linker_options.failed;
}

void origin_free(struct origin *origin)
{
    for (size_t i = 0; i < origin->inputs.count; i++)
        input_free(&origin->inputs.items[i]);
    free(origin->inputs.items);
    buffer_free(&origin->linker_options);
    *origin = (struct origin){0};
}

int input_make_image(const struct input *input, struct buffer *image)
{
    struct span text = span_of_string(buffer_string(&input->bytes));
    int type = input->type;
    struct image target;

    if (type != CU_JIT_INPUT_PTX) {
        buffer_append_span(image, buffer_span(&input->bytes));
    } else if (input->ptxas_options.size && image_identify(text, &target)) {
        fatbin_wrap_ptx(text, &target, buffer_span(&input->ptxas_options), image);
        type = CU_JIT_INPUT_FATBINARY;
    } else {
        buffer_append(image, text.data, text.size + 1);
    }
    return image->failed ? -ENOMEM : type;
}

void input_add_source(struct input *input, const char *name, const char *text)
{
    buffer_append(&input->sources, name, strlen(name) + 1);
    buffer_append(&input->sources, text, strlen(text) + 1);
}

bool input_next_source(struct span *rest, const char **name, const char **text)
{
    if (!rest->size)
        return false;
    *name = (const char *)rest->data;
    *rest = span_skip(*rest, strlen(*name) + 1);
    if (!rest->size)
        return false;
    *text = (const char *)rest->data;
    *rest = span_skip(*rest, strlen(*text) + 1);
    return true;
}

const char *input_find_source(const struct input *input, const char *path)
{
    struct span rest = buffer_span(&input->sources);

    for (const char *name, *text; input_next_source(&rest, &name, &text);)
        if (!strcmp(file_base_name(name), file_base_name(path)))
            return text;
    return NULL;
}
