#include "covmap/holes.h"

#include <errno.h>
#include <stdlib.h>

/* Past any text, yet unlike END_OF_LINE it can be given to a region that starts anywhere. */
#define FAR_COLUMN (UINT32_C(1) << 20)
#define REMOVED UINT32_MAX

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static bool precedes(const struct region *a, const struct region *b)
{
    int order = compare(a->file, b->file);

    return (order ? order : compare(a->start, b->start)) < 0;
}

/* Regions come nearly in order, and clang's order among those that start together must stay. */
void region_map_sort(struct region_map *map)
{
    struct region *regions = map->regions.items;

    for (size_t i = 1, at; i < map->regions.count; i++) {
        struct region moved = regions[i];

        for (at = i; at > 0 && precedes(&moved, &regions[at - 1]); at--)
            regions[at] = regions[at - 1];
        regions[at] = moved;
    }
}

/* Makes a region hold all of the hole or none of it. False if nothing is left of it. */
static bool trim(struct region *region, const struct region *hole)
{
    bool starts_inside = region->start >= hole->start && region->start <= hole->end;
    bool ends_inside = region->end > hole->start && region->end <= hole->end;

    if (starts_inside) {
        region->start = hole->start;
        return region->end > hole->end && region->kind == REGION_CODE;
    }
    if (ends_inside)
        region->end = POSITION(POSITION_LINE(hole->start) - 1, FAR_COLUMN);
    return !ends_inside || region->start < region->end;
}

static bool has_same_extent(const struct region *a, const struct region *b)
{
    return a->file == b->file && a->kind == b->kind && a->start == b->start && a->end == b->end;
}

/* Removes each file that is no longer expanded. An expansion lies in an earlier file than its own.
 */
static int prune_files(struct region_map *map)
{
    uint32_t *numbers = malloc(map->files.count * sizeof(*numbers));
    size_t files = 0, regions = 0;

    if (!numbers)
        return -ENOMEM;
    for (size_t i = 0; i < map->files.count; i++)
        numbers[i] = i ? REMOVED : 0;
    for (size_t i = 0; i < map->regions.count; i++) {
        struct region region = map->regions.items[i];

        if (numbers[region.file] == REMOVED)
            continue;
        if (region.kind == REGION_EXPANSION)
            numbers[region.details[0]] = 0;
        map->regions.items[regions++] = region;
    }
    for (size_t i = 0; i < map->files.count; i++) {
        if (numbers[i] != REMOVED) {
            numbers[i] = files;
            map->files.items[files++] = map->files.items[i];
        }
    }
    map->files.count = files;
    map->regions.count = regions;
    for (struct region *region = map->regions.items; regions--; region++) {
        region->file = numbers[region->file];
        if (region->kind == REGION_EXPANSION)
            region->details[0] = numbers[region->details[0]];
    }
    free(numbers);
    return 0;
}

int region_map_cut(struct region_map *map, uint32_t first, uint32_t last)
{
    struct region hole = {REGION_SKIPPED, .start = POSITION(first, 1),
                          .end = POSITION(last, END_OF_LINE)};
    /* A line counts at least as often as the region that is open where it starts. */
    struct region threshold = {REGION_GAP, .start = POSITION(first - 1, FAR_COLUMN),
                               .end = hole.start};
    struct region *regions;
    size_t kept = 1;

    if (!array_reserve(&map->regions, 2))
        return -ENOMEM;
    regions = map->regions.items;
    for (size_t i = 1; i < map->regions.count; i++) {
        struct region region = regions[i];

        if (region.file == 0 && !trim(&region, &hole))
            continue;
        /* Regions with one extent are added up, whereas the later was meant to hide the earlier. */
        if (kept > 1 && region.start == hole.start && has_same_extent(&regions[kept - 1], &region))
            kept--;
        regions[kept++] = region;
    }
    if (regions[0].start < threshold.start)
        regions[kept++] = threshold;
    else
        hole.start = POSITION(POSITION_LINE(regions[0].start) + 1, 1);
    if (hole.start < hole.end)
        regions[kept++] = hole;
    map->regions.count = kept;
    region_map_sort(map);
    return prune_files(map);
}
