#include "cc/source/functions.h"

#include "base/oom.h"
#include "cc/source/expressions.h"
#include "cc/source/statements.h"

/* These are followed by parentheses that hold no parameters. */
#define SPECIFIERS                                                                                 \
    "__attribute__ __declspec alignas decltype __decltype typeof __typeof__ "                      \
    "explicit noexcept throw requires"

/* Tokens of a function's definition. */
struct heading {
    uint32_t name, parameters, body; /* A lambda's name is its [, and it may have no parameters. */
    uint32_t colon;                  /* Before a constructor's initialisers, or 0. */
    bool is_constexpr, is_optional;
};

static bool is_attribute(const struct tokens *tokens, uint32_t at, const char *names)
{
    return token_is(tokens, at, "__attribute__") && token_is(tokens, at + 1, "(") &&
           token_is(tokens, at + 2, "(") &&
           tokens_find(tokens, at + 3, token_partner(tokens, at + 2), names) <
               token_partner(tokens, at + 2);
}

static void push_scope(struct marker *marker, struct span name)
{
    oom_unless(array_push(&marker->scopes, name));
}

/* The name before template arguments that close at `at`, or else `at`. */
static uint32_t before_angles(const struct tokens *tokens, uint32_t at)
{
    unsigned depth = 0;

    for (uint32_t back = at; back > 1 && (depth || token_is(tokens, back, ">")); back--) {
        back = token_partner(tokens, back) < back ? token_partner(tokens, back) : back;
        depth += token_is(tokens, back, ">");
        depth -= token_is(tokens, back, "<");
        if (token_is(tokens, back, ";"))
            break;
        if (!depth)
            return back - 1;
    }
    return at;
}

/* For `Outer<T>::Inner::name`, pushes Outer and Inner. */
static void push_qualifiers(struct marker *marker, uint32_t name)
{
    const struct tokens *tokens = marker->tokens;
    size_t first = marker->scopes.count;

    while (name > 2 && token_is(tokens, name - 1, "::") &&
           token_is_name(tokens, name = before_angles(tokens, name - 2)))
        push_scope(marker, token_text(tokens, name));
    for (size_t last = marker->scopes.count; first + 1 < last; first++, last--) {
        struct span swapped = marker->scopes.items[first];

        marker->scopes.items[first] = marker->scopes.items[last - 1];
        marker->scopes.items[last - 1] = swapped;
    }
}

static void spell_name(const struct tokens *tokens, struct heading heading, struct buffer *name)
{
    uint32_t end = token_is(tokens, heading.name, "operator")
                       ? heading.parameters
                       : heading.name + 1 + token_is(tokens, heading.name, "~");

    if (token_is(tokens, heading.name, "[")) {
        buffer_append_string(name, "lambda");
        return;
    }
    for (uint32_t at = heading.name; at < end; at++) {
        if (at > heading.name && token_is_name(tokens, at - 1) && token_is_name(tokens, at))
            buffer_append_string(name, " ");
        if (!token_is(tokens, at, "::")) /* To LLVM, a colon ends the file's part of a name. */
            buffer_append_span(name, token_text(tokens, at));
    }
}

/* The scopes, as a C++ compiler would mangle a variable in them. No types are known here. */
static uint32_t add_name(struct marker *marker)
{
    bool is_nested = marker->scopes.count > 1;
    struct buffer name = {0};
    long position;

    buffer_append_string(&name, is_nested ? "_ZN" : "");
    for (size_t i = 0; i < marker->scopes.count; i++) {
        if (is_nested)
            buffer_append_decimal(&name, marker->scopes.items[i].size);
        buffer_append_span(&name, marker->scopes.items[i]);
    }
    buffer_append_string(&name, is_nested ? "E" : "");
    position = set_add(&marker->source->map.names, buffer_span(&name));
    oom_unless(!name.failed && position >= 0);
    buffer_free(&name);
    return position;
}

static uint32_t add_function(struct marker *marker, struct heading heading)
{
    struct source *source = marker->source;
    struct marked_function function = {add_name(marker), NO_MARK, 0, heading.is_optional};
    size_t count = source->places.count;

    if (count &&
        tokens_share_line(marker->tokens, source->places.items[count - 1].name, heading.name))
        function.rank = source->map.functions.items[count - 1].rank + 1;
    oom_unless(array_push(&source->map.functions, function) &&
               array_push(&source->places, (struct function_place){heading.name, heading.body}));
    return count;
}

/* A report adds up what functions count on a line, so a lambda leaves its first to the one outside.
 */
static uint32_t owner_of_first_line(const struct tokens *tokens, const struct marked_body *outer,
                                    const struct marked_body *inner)
{
    if (!outer->name || outer->marking == MARK_NOTHING)
        return inner->function;
    return tokens_share_line(tokens, outer->name, inner->name) ? outer->line_owner
                                                               : outer->function;
}

static void read_function(struct marker *marker, struct heading heading)
{
    const struct tokens *tokens = marker->tokens;
    struct source *source = marker->source;
    struct marked_body outer = marker->body;
    size_t scope_count = marker->scopes.count;
    struct buffer name = {0};
    uint32_t entry;

    if (tokens->list.items[heading.body].from_system || !marker_descend(marker))
        return;
    spell_name(tokens, heading, &name);
    push_qualifiers(marker, heading.name);
    push_scope(marker, buffer_span(&name));
    marker->body = (struct marked_body){
        .function = add_function(marker, heading),
        .marking = source->markings.items[heading.body],
        .may_be_constant = heading.is_constexpr || token_is(tokens, heading.name, "["),
        .is_optional = heading.is_optional,
        .name = heading.name,
    };
    marker->body.line_owner = owner_of_first_line(tokens, &outer, &marker->body);
    entry = heading.is_constexpr && source->dialect.one_return_constexpr
                ? statements_read_sole_return(marker, heading.body)
                : statements_read_body(marker, heading.body);
    source->map.functions.items[marker->body.function].entry = entry;
    if (entry != NO_MARK)
        marker_note_line(marker, heading.name, marker_sum_of(marker, entry), NO_MARK);
    if (entry != NO_MARK && heading.colon)
        expressions_read(marker, heading.colon, heading.body,
                         (struct expression_context){marker_sum_of(marker, entry), entry, false});
    if (marker->body.line_owner != marker->body.function)
        marker_note_start(marker);
    marker->body = outer;
    marker->scopes.count = scope_count;
    buffer_free(&name);
    marker_ascend(marker);
}

void functions_read_lambda(struct marker *marker, uint32_t introducer, uint32_t body)
{
    read_function(marker, (struct heading){.name = introducer,
                                           .body = body,
                                           .is_optional = marker->body.is_optional});
}

static uint32_t name_before(const struct tokens *tokens, uint32_t parameters)
{
    uint32_t name = before_angles(tokens, parameters - 1);

    if (token_is(tokens, name, "]"))
        return token_partner(tokens, name);
    return name - token_is(tokens, name - 1, "~");
}

/* An attribute may follow a lambda's captures, or any function's parameters. */
static void look_back(const struct tokens *tokens, uint32_t at, struct heading *heading)
{
    uint32_t last = at - 1;

    while (token_is(tokens, last, "mutable const noexcept") ||
           (token_is(tokens, last, ")") &&
            token_is(tokens, token_partner(tokens, last) - 1, SPECIFIERS)))
        last = token_partner(tokens, last) - 1 - token_is(tokens, last, ")");
    if (token_is(tokens, last, "]") && !token_is(tokens, token_partner(tokens, last) + 1, "[")) {
        heading->name = token_partner(tokens, last);
    } else if (token_is(tokens, last, ")") &&
               token_is(tokens, name_before(tokens, token_partner(tokens, last)), "[")) {
        heading->name = name_before(tokens, token_partner(tokens, last));
    }
    for (last = at; last > 0 && !heading->name && !token_is(tokens, last, "; { }"); last--)
        heading->is_constexpr |= token_is(tokens, last, "constexpr");
}

static uint32_t skip_in_heading(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    uint32_t next = tokens_after_parameters(tokens, at, end);

    if (token_is(tokens, at, SPECIFIERS) && token_is(tokens, at + 1, "("))
        return token_after(tokens, at + 1);
    return next < end ? next : token_after(tokens, at);
}

/* Whether the specifier at `at` is that of a function with a body. */
static bool read_heading(const struct tokens *tokens, uint32_t at, uint32_t end,
                         struct heading *heading)
{
    look_back(tokens, at, heading);
    for (; at < end && !token_is(tokens, at, "; = consteval");
         at = skip_in_heading(tokens, at, end)) {
        heading->is_constexpr |= token_is(tokens, at, "constexpr");
        if (heading->name && !heading->colon && token_is(tokens, at, ":"))
            heading->colon = at;
        if (!heading->name && token_is(tokens, at, "operator") && at + 2 < end) {
            heading->name = at;
            at = heading->parameters = tokens_find(tokens, at + 2, end, "( ;");
        } else if (!heading->name && token_is(tokens, at, "(")) {
            heading->name = name_before(tokens, heading->parameters = at);
        } else if (token_is(tokens, at, "{") &&
                   (!heading->colon || token_is(tokens, at - 1, ") } ..."))) {
            heading->body = at;
            return heading->name > 0;
        }
        if (token_is(tokens, at, ";") || token_partner(tokens, at) < at)
            break;
    }
    return false;
}

/* Pushes the name of the namespace or class that a brace opens, if it does. */
static void push_declared_scope(struct marker *marker, uint32_t first, uint32_t brace)
{
    const struct tokens *tokens = marker->tokens;
    size_t scope_count = marker->scopes.count;
    bool is_named = false;

    for (uint32_t at = first; at < brace; at = skip_in_heading(tokens, at, brace + 1)) {
        if (token_is(tokens, at, "( =")) {
            marker->scopes.count = scope_count;
            return;
        }
        if (is_named && token_is(tokens, at, ": final"))
            return;
        if (is_named && token_is_name(tokens, at) && !token_is(tokens, at, SPECIFIERS))
            push_scope(marker, token_text(tokens, at));
        is_named |= token_is(tokens, at, "namespace struct class union");
    }
}

/* The attribute may come after `constexpr`. */
static bool has_device_attribute(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    for (; at < end; at = token_after(tokens, at))
        if (is_attribute(tokens, at, "device global"))
            return true;
    return false;
}

void functions_read_declarations(struct marker *marker, uint32_t first, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    size_t scope_count = marker->scopes.count;

    if (!marker_descend(marker))
        return;
    for (uint32_t at = first; at < end; at++) {
        struct heading heading = {0};

        if ((is_attribute(tokens, at, "device global") ||
             (marker->source->dialect.relaxed_constexpr && token_is(tokens, at, "constexpr") &&
              !token_is(tokens, at - 1, "if"))) &&
            read_heading(tokens, at, end, &heading)) {
            heading.is_optional = !has_device_attribute(tokens, at, heading.body);
            read_function(marker, heading);
            at = token_partner(tokens, heading.body);
        } else if (token_is(tokens, at, "{")) {
            push_declared_scope(marker, first, at);
            functions_read_declarations(marker, at + 1, token_partner(tokens, at));
            marker->scopes.count = scope_count;
            at = token_partner(tokens, at);
        }
        if (token_is(tokens, at, "; }"))
            first = at + 1;
    }
    marker_ascend(marker);
}
