#include "cc/source/host_stubs.h"

#include "cc/source/tokens.h"
#include "ptx/parse/edit.h"

static bool starts_with(const struct tokens *tokens, uint32_t at, const char *prefix)
{
    return span_starts_with(token_text(tokens, at), prefix);
}

/* These bodies start with `int volatile ___`, `int *volatile ___`, or a call of a launcher. */
static bool is_stub(const struct tokens *tokens, uint32_t brace)
{
    uint32_t at = brace + 1, end = token_partner(tokens, brace);

    if (token_is(tokens, at, "int") && at + 4 < end) {
        at += 1 + token_is(tokens, at + 1, "*");
        return token_is(tokens, at, "volatile") && token_is(tokens, at + 1, "___");
    }
    while (at < end && (token_is(tokens, at, "::") || token_is(tokens, at + 1, "::")))
        at++;
    return starts_with(tokens, at, "__device_stub_") ||
           starts_with(tokens, at, "__wrapper__device_stub_");
}

/* 0 if it is a lambda's, or otherwise within an expression. */
static uint32_t start_of_declaration(const struct tokens *tokens, uint32_t body)
{
    uint32_t at = body;

    for (; at > 1 && !token_is(tokens, at - 1, "; {"); at = token_partner(tokens, at - 1)) {
        /* A brace may also end one of a constructor's initialisers. */
        if (token_is(tokens, at - 1, "}") && at != body && !token_is(tokens, at, ", ..."))
            break;
        if (token_is(tokens, at - 1, ":") && token_is(tokens, at - 2, "public protected private"))
            break;
        if (token_is(tokens, at - 1, "( ["))
            return 0;
    }
    return at;
}

/* Where an attribute may first stand in a declaration, or 0. */
static uint32_t place_for_attribute(const struct tokens *tokens, uint32_t at, uint32_t body)
{
    while (at < body) {
        if (token_is(tokens, at, "template"))
            at = tokens_after_parameters(tokens, at + 1, body);
        else if (token_is(tokens, at, "extern") && starts_with(tokens, at + 1, "\""))
            at += 2;
        else if (token_is(tokens, at, "[") && token_is(tokens, at + 1, "["))
            at = token_after(tokens, at);
        else
            break;
    }
    if (at >= body || !(token_is_name(tokens, at) || token_is(tokens, at, "~ ::")) ||
        token_is(tokens, at, "requires return") ||
        token_is(tokens, tokens_find(tokens, at, body, "["), "["))
        return 0;
    return at;
}

bool host_stubs_exempt(struct span text, struct buffer *out)
{
    struct tokens tokens = {0};
    struct edits edits = {0};
    bool changed;

    if ((span_contains(text, "volatile ___") || span_contains(text, "__device_stub_")) &&
        !tokens_read(&tokens, text, &(struct fault){0})) {
        for (uint32_t at = 1; at + 1 < tokens.list.count; at++) {
            uint32_t place = token_is(&tokens, at, "{") && is_stub(&tokens, at)
                                 ? start_of_declaration(&tokens, at)
                                 : 0;

            if (place && (place = place_for_attribute(&tokens, place, at)))
                buffer_append_string(edits_insert(&edits, tokens.list.items[place].start),
                                     " __attribute__((no_profile_instrument_function)) ");
        }
    }
    changed = edits.list.count && !edits_apply(&edits, text, out);
    edits_free(&edits);
    tokens_free(&tokens);
    return changed;
}
