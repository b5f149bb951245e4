#include "cc/source/source.h"

#include <stdlib.h>

void source_free(struct source *source)
{
    tokens_free(&source->tokens);
    mark_map_free(&source->map);
    free(source->markings.items);
    free(source->places.items);
}

long source_function_at(const struct source *source, struct span file, uint32_t line)
{
    const struct source_token *list = source->tokens.list.items;
    long position = set_find(&source->tokens.files, file);

    for (size_t i = source->places.count; i-- > 0;) {
        struct function_place place = source->places.items[i];

        if (list[place.body].file == position && list[place.name].line <= line &&
            line <= list[list[place.body].partner].line &&
            source_marking(source, i) != MARK_NOTHING)
            return (long)i;
    }
    return -1;
}
