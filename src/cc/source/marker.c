#include "cc/source/marker.h"

#include "base/oom.h"

/* Each `else if` is one level. */
#define DEEPEST_NESTING 4000

#define INLINE "__attribute__((host, device, always_inline)) inline "

void marker_write_prelude(const struct source_dialect *dialect, struct buffer *out)
{
    buffer_printf(
        out,
        "# 1 \"<gpuprof>\" 3\n"
        "template <unsigned N> " INLINE "bool __gpuprof_pass()"
        "{ asm volatile(\"" PTX_MARK " %%0;\" :: \"n\"(N)); return true; }\n"
        "template <unsigned N> " INLINE "constexpr bool __gpuprof_mark()"
        "{ return %1$s || __gpuprof_pass<N>(); }\n"
        "template <unsigned N> " INLINE "constexpr bool __gpuprof_test(bool value)"
        "{ return %1$s ? value : value ? __gpuprof_pass<N>() : !__gpuprof_pass<N + 1>(); }\n"
        "template <class T, bool = __is_class(T) || __is_union(T)>"
        "struct __gpuprof_kind { typedef int scalar; };\n"
        "template <class T> struct __gpuprof_kind<T, true> { typedef int object; };\n"
        "template <class T> struct __gpuprof_kind<T &, false> : __gpuprof_kind<T> {};\n"
        "template <unsigned N, class T, typename __gpuprof_kind<T>::scalar = 0> " INLINE
        "constexpr T __gpuprof_operand(T value)"
        "{ return (void)__gpuprof_test<N>(static_cast<bool>(value)), value; }\n"
        "template <unsigned N, class T, typename __gpuprof_kind<T>::object = 0> " INLINE
        "constexpr T &&__gpuprof_operand(T &&value) { return static_cast<T &&>(value); }\n",
        dialect->no_constant_test ? "false" : "__builtin_is_constant_evaluated()");
}

bool marker_descend(struct marker *marker)
{
    marker->too_deep |= marker->depth == DEEPEST_NESTING;
    marker->depth += !marker->too_deep;
    return !marker->too_deep;
}

struct buffer *marker_before(struct marker *marker, uint32_t token)
{
    return edits_insert(&marker->edits, marker->tokens->list.items[token].start);
}

struct buffer *marker_after(struct marker *marker, uint32_t token)
{
    return edits_insert(&marker->edits, marker->tokens->list.items[token].end);
}

static uint32_t new_mark(struct marker *marker)
{
    struct mark_map *map = &marker->source->map;

    oom_unless(array_push(&map->owners, marker->body.function));
    return map->owners.count - 1;
}

/* It follows a token, since a #pragma before the next one must stay with its loop. */
uint32_t marker_put_statement(struct marker *marker, uint32_t after)
{
    uint32_t mark = marker->body.current = new_mark(marker);

    if (marker->body.marking == MARK_NOTHING)
        return mark;
    if (marker->body.may_be_constant)
        buffer_printf(marker_after(marker, after), " ::__gpuprof_mark<%u>();", mark);
    else
        buffer_printf(marker_after(marker, after), " asm volatile(\"" PTX_MARK " %u;\");", mark);
    return mark;
}

uint32_t marker_open_evaluation(struct marker *marker, uint32_t first)
{
    uint32_t mark = new_mark(marker);

    buffer_printf(marker_before(marker, first), " ((void)::__gpuprof_mark<%u>(), (", mark);
    return mark;
}

static uint32_t new_pair(struct marker *marker)
{
    uint32_t mark = new_mark(marker);

    new_mark(marker);
    return mark;
}

uint32_t marker_open_test(struct marker *marker, uint32_t first)
{
    uint32_t mark = new_pair(marker);

    buffer_printf(marker_before(marker, first), " ::__gpuprof_test<%u>(static_cast<bool>(", mark);
    return mark;
}

uint32_t marker_open_operand_test(struct marker *marker, uint32_t first)
{
    uint32_t mark = new_pair(marker);

    buffer_printf(marker_before(marker, first), " ::__gpuprof_operand<%u>((", mark);
    return mark;
}

void marker_close(struct marker *marker, uint32_t last)
{
    buffer_append_string(marker_after(marker, last), "))");
}

static void add_term(struct mark_map *map, struct mark_term term)
{
    oom_unless(array_push(&map->terms, term));
}

struct mark_sum marker_sum_of(struct marker *marker, uint32_t mark)
{
    struct mark_map *map = &marker->source->map;

    add_term(map, (struct mark_term){mark, 1});
    return (struct mark_sum){map->terms.count - 1, 1};
}

struct mark_sum marker_add(struct marker *marker, struct mark_sum a, int32_t factor,
                           struct mark_sum b)
{
    struct mark_map *map = &marker->source->map;
    struct mark_sum sum = {map->terms.count, a.count + b.count};

    for (uint32_t i = a.first; i < a.first + a.count; i++)
        add_term(map, map->terms.items[i]);
    for (uint32_t i = b.first; i < b.first + b.count; i++)
        add_term(map,
                 (struct mark_term){map->terms.items[i].mark, factor * map->terms.items[i].factor});
    return sum;
}

struct mark_sum marker_sum_of_terms(struct marker *marker, const mark_terms *terms)
{
    struct mark_map *map = &marker->source->map;
    struct mark_sum sum = {map->terms.count, terms->count};

    for (size_t i = 0; i < terms->count; i++)
        add_term(map, terms->items[i]);
    return sum;
}

static uint32_t path_of(struct marker *marker, uint32_t file)
{
    const char *spelling = set_string(&marker->tokens->files, file);
    char *path;
    long position;

    if (!marker->paths.items[file]) {
        path = realpath(spelling, NULL);
        position = set_add(&marker->source->map.paths, span_of_string(path ? path : spelling));
        oom_unless(position >= 0);
        marker->paths.items[file] = position + 1;
        free(path);
    }
    return marker->paths.items[file] - 1;
}

static void add_item(struct marker *marker, uint32_t token, struct marked_item item)
{
    const struct source_token *place = &marker->tokens->list.items[token];

    if (marker->body.marking == MARK_NOTHING)
        return;
    item.function = !item.column && item.sums[0].count &&
                            tokens_share_line(marker->tokens, token, marker->body.name)
                        ? marker->body.line_owner
                        : marker->body.function;
    item.file = path_of(marker, place->file);
    item.line = place->line;
    oom_unless(!item.line || array_push(&marker->source->map.items, item));
}

void marker_note_line(struct marker *marker, uint32_t token, struct mark_sum count,
                      uint32_t statement)
{
    if (count.count)
        add_item(marker, token, (struct marked_item){.sums = {count}, .statement = statement});
}

void marker_note_start(struct marker *marker)
{
    add_item(marker, marker->body.name, (struct marked_item){.statement = NO_MARK});
}

void marker_note_branch(struct marker *marker, uint32_t token, struct mark_sum if_true,
                        struct mark_sum if_false, uint32_t statement)
{
    add_item(marker, token,
             (struct marked_item){.column = marker->tokens->list.items[token].column,
                                  .sums = {if_true, if_false},
                                  .statement = statement});
}
