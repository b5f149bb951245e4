#include "report/model/sweep.h"

#include "base/oom.h"
#include "base/sort.h"

/* No source is this long. A damaged mapping could claim four billion lines. */
#define LAST_LINE 10000000

/* The text from here to the start of the next piece. */
struct piece {
    uint64_t start;
    const struct counted_region *owner; /* NULL between functions. */
    bool is_entry;                      /* A region that is no gap starts here. */
};

struct sweep {
    ARRAY(struct counted_region *) open; /* The innermost is last. */
    ARRAY(struct piece) pieces;
};

/* Outer regions first. */
static int by_start(const void *left, const void *right)
{
    const struct counted_region *a = left, *b = right;

    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(a->kind, b->kind);
    ORDER_BY(b->function_start, a->function_start);
    return 0;
}

static bool has_count(const struct counted_region *owner)
{
    return owner && owner->kind != REGION_SKIPPED;
}

static struct counted_region *innermost(const struct sweep *sweep)
{
    return sweep->open.count ? sweep->open.items[sweep->open.count - 1] : NULL;
}

static bool is_alike(const struct counted_region *a, const struct counted_region *b)
{
    if (!a || !b || !has_count(a) || !has_count(b))
        return has_count(a) == has_count(b);
    return !memcmp(&a->count, &b->count, sizeof(a->count)) && a->sides == b->sides &&
           a->unmeasured == b->unmeasured;
}

static void add_piece(struct sweep *sweep, struct piece piece)
{
    const struct piece *last =
        sweep->pieces.count ? &sweep->pieces.items[sweep->pieces.count - 1] : NULL;

    if (piece.is_entry || !sweep->pieces.count || last->is_entry ||
        !is_alike(last->owner, piece.owner))
        oom_unless(array_push(&sweep->pieces, piece));
}

/* Closes the regions that end by `place`, and gives the text after each back to the next outer. */
static void close_until(struct sweep *sweep, uint64_t place)
{
    while (sweep->open.count && innermost(sweep)->end <= place) {
        uint64_t end = innermost(sweep)->end;

        while (sweep->open.count && innermost(sweep)->end <= end)
            sweep->open.count--;
        if (end < place)
            add_piece(sweep, (struct piece){end, innermost(sweep), false});
    }
}

/* Puts a cut region beneath those of the functions within its own. False if there are none here. */
static bool open_beneath(struct sweep *sweep, struct counted_region *region)
{
    struct counted_region **open;
    size_t at = sweep->open.count;

    while (region->is_cut && at &&
           (sweep->open.items[at - 1]->function_start > region->function_start ||
            sweep->open.items[at - 1]->end <= region->start))
        at--;
    if (at == sweep->open.count)
        return false;
    oom_unless(array_push(&sweep->open, region));
    open = sweep->open.items + at;
    memmove(open + 1, open, (sweep->open.count - 1 - at) * sizeof(*open));
    *open = region;
    return true;
}

/* Instantiations, and expansions of one macro, have the same text. Returns how many are left. */
static size_t sum_equal_regions(struct counted_region *regions, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct counted_region *last = kept ? &regions[kept - 1] : NULL;

        if (!last || last->start != regions[i].start || last->end != regions[i].end ||
            ((last->is_cut || regions[i].is_cut) &&
             last->function_start != regions[i].function_start)) {
            regions[kept++] = regions[i];
        } else if (last->kind == regions[i].kind) {
            count_add(&last->count, regions[i].count);
            last->sides |= regions[i].sides;
            last->unmeasured |= regions[i].unmeasured;
        }
    }
    return kept;
}

static void cut_into_pieces(struct sweep *sweep, struct counted_region *regions, size_t count)
{
    const struct counted_region *entered = NULL; /* The innermost that starts at this place. */

    for (size_t i = 0; i < count; i++) {
        struct counted_region *region = &regions[i];
        bool is_last = i + 1 == count, is_entry = region->kind != REGION_GAP;

        close_until(sweep, region->start);
        if (region->start == region->end) {
            /* An empty line is an empty skipped region. */
            bool skipped = is_last || region->kind == REGION_SKIPPED;
            const struct counted_region *outer = innermost(sweep);

            add_piece(sweep, (struct piece){region->start,
                                            skipped ? NULL
                                            : outer ? outer
                                                    : region,
                                            is_entry});
            if (skipped && outer)
                add_piece(sweep, (struct piece){region->start, outer, false});
            entered = NULL;
            continue;
        }
        if (!open_beneath(sweep, region)) {
            oom_unless(array_push(&sweep->open, region));
            entered = region;
        }
        if (is_last || regions[i + 1].start != region->start) {
            add_piece(sweep, (struct piece){region->start, innermost(sweep),
                                            entered && entered->kind != REGION_GAP});
            entered = NULL;
        }
    }
    close_until(sweep, UINT64_MAX);
}

static void take_count(struct model_line *line, unsigned *unmeasured,
                       const struct counted_region *region)
{
    count_raise(&line->count.all, region->count.all);
    count_raise(&line->count.host, region->count.host);
    count_raise(&line->count.device, region->count.device);
    line->sides |= region->sides;
    *unmeasured |= region->unmeasured;
}

/* `carried` owns the text that runs into the line, and `pieces` are those that start on it. */
static void add_line(struct model_file *file, struct model_line line,
                     const struct counted_region *carried, const struct piece *pieces, size_t count)
{
    bool starts_skipped = count && pieces[0].is_entry && !has_count(pieces[0].owner);
    bool has_code = has_count(carried) && !starts_skipped;
    unsigned unmeasured = 0;

    if (has_count(carried))
        take_count(&line, &unmeasured, carried);
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].is_entry && has_count(pieces[i].owner)) {
            has_code = true;
            if (pieces[i].owner->kind != REGION_GAP)
                take_count(&line, &unmeasured, pieces[i].owner);
        }
    }
    if (unmeasured) {
        line.state = LINE_UNMEASURED;
        line.sides &= ~unmeasured;
        line.count.host = unmeasured & SIDE_HOST ? 0 : line.count.host;
        line.count.device = unmeasured & SIDE_DEVICE ? 0 : line.count.device;
        line.count.all = line.count.host + line.count.device;
    }
    oom_unless(!has_code || array_push(&file->lines, line));
}

void sweep_lines(struct counted_region *regions, size_t count, bool uncertain,
                 struct model_file *file)
{
    const struct counted_region *carried = NULL;
    struct sweep sweep = {0};
    uint32_t number = 0;

    if (!count)
        return;
    qsort(regions, count, sizeof(*regions), by_start);
    cut_into_pieces(&sweep, regions, sum_equal_regions(regions, count));
    for (size_t first = 0, end = 0; first < sweep.pieces.count; first = end) {
        const struct piece *pieces = sweep.pieces.items;

        number = has_count(carried) ? number + 1 : POSITION_LINE(pieces[first].start);
        if (number > LAST_LINE)
            break;
        while (end < sweep.pieces.count && POSITION_LINE(pieces[end].start) <= number)
            end++;
        add_line(file, (struct model_line){.number = number, .uncertain = uncertain}, carried,
                 pieces + first, end - first);
        if (end > first)
            carried = pieces[end - 1].owner;
    }
    free(sweep.open.items);
    free(sweep.pieces.items);
}
