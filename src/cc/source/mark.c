#include "cc/source/mark.h"

#include <errno.h>

#include "base/oom.h"
#include "cc/source/functions.h"
#include "cc/source/statements.h"

/* A thread can end within a call only by `asm("exit;")`, here or in another unit. */
static bool calls_may_exit(const struct source *source)
{
    const struct tokens *tokens = &source->tokens;

    for (uint32_t at = 0; at < tokens->list.count; at++)
        if (tokens->list.items[at].kind == SOURCE_LITERAL &&
            span_contains(token_text(tokens, at), "exit"))
            return true;
    return source->dialect.relocatable;
}

int source_mark(struct source *source, struct buffer *out, struct fault *fault)
{
    struct marker marker = {
        .source = source,
        .tokens = &source->tokens,
        .calls_may_exit = calls_may_exit(source),
        .read_lambda = functions_read_lambda,
        .read_declarations = functions_read_declarations,
        .read_block = statements_read_block,
    };
    int error;

    mark_map_free(&source->map);
    source->places.count = 0;
    oom_unless(
        (source->markings.count || array_reset(&source->markings, marker.tokens->list.count)) &&
        array_reset(&marker.paths, marker.tokens->files.members.count));
    functions_read_declarations(&marker, 1, marker.tokens->list.count - 1);
    marker_write_prelude(&source->dialect, out);
    error = marker.too_deep ? fault_set(fault, EFBIG, "its statements are nested too deeply")
                            : edits_apply(&marker.edits, marker.tokens->text, out);
    edits_free(&marker.edits);
    free(marker.scopes.items);
    free(marker.paths.items);
    return error;
}
