/* Coverage mappings, from a mapping object down to regions. What was read is written and read
 * again. */
#include "covmap/entry.h"
#include "covmap/file_list.h"
#include "covmap/regions.h"
#include "profile/mapping.h"
#include "tests/fuzz/fuzz.h"

static void check_term(const struct region_map *map, uint32_t term)
{
    fuzz_assert(TERM_TAG(term) <= TERM_COUNTER || TERM_INDEX(term) < map->expressions.count);
}

/* Follows one term of each expression. Without a cycle that ends within their number of steps. */
static void check_chain(const struct region_map *map, size_t index, int side)
{
    for (size_t steps = 0; TERM_TAG(map->expressions.items[index].terms[side]) > TERM_COUNTER;
         steps++) {
        fuzz_assert(steps < map->expressions.count);
        index = TERM_INDEX(map->expressions.items[index].terms[side]);
    }
}

/* What covmap/regions.h promises. */
static void check_map(const struct region_map *map)
{
    fuzz_assert(map->regions.count);
    for (size_t i = 0; i < 2 * map->expressions.count; i++)
        check_term(map, map->expressions.items[i / 2].terms[i % 2]);
    for (size_t i = 0; i < 2 * map->expressions.count; i++)
        check_chain(map, i / 2, (int)(i % 2));
    for (size_t i = 0; i < map->regions.count; i++) {
        const struct region *region = &map->regions.items[i];

        fuzz_assert(region->file < map->files.count);
        fuzz_assert(region->kind != REGION_EXPANSION ||
                    (region->details[0] < map->files.count && region->details[0] != region->file));
        fuzz_assert(POSITION_LINE(region->start) <= POSITION_LINE(region->end));
        fuzz_assert(!i || region[-1].file < region->file ||
                    POSITION_LINE(region[-1].start) <= POSITION_LINE(region->start));
        check_term(map, region->terms[0]);
        check_term(map, region->terms[1]);
    }
}

static bool same_region(const struct region *a, const struct region *b)
{
    return a->kind == b->kind && a->file == b->file && a->start == b->start && a->end == b->end &&
           !memcmp(a->terms, b->terms, sizeof(a->terms)) &&
           !memcmp(a->details, b->details, sizeof(a->details));
}

static void read_regions(struct span bytes)
{
    struct region_map map = {0}, again = {0};
    struct buffer written = {0};

    if (!region_map_decode(bytes, &map, &(struct fault){0})) {
        check_map(&map);
        region_map_encode(&map, 0, &written);
        fuzz_assert(!region_map_decode(buffer_span(&written), &again, &(struct fault){0}));
        fuzz_assert(again.regions.count == map.regions.count);
        for (size_t i = 0; i < map.regions.count; i++)
            fuzz_assert(same_region(&map.regions.items[i], &again.regions.items[i]));
    }
    region_map_free(&map);
    region_map_free(&again);
    buffer_free(&written);
}

static void read_files(struct span entry)
{
    struct buffer paths = {0};
    uint64_t files_ref;

    if (!file_list_decode(entry, &files_ref, &paths, &(struct fault){0}))
        fuzz_assert(!paths.size || !paths.data[paths.size - 1]);
    buffer_free(&paths);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile profile = {0};

    /* As they are, since few changes to an object reach these parts and leave it whole. */
    read_regions(span_of(data, size));
    read_files(span_of(data, size));

    mapping_read_object(span_of(data, size), &profile, &(struct fault){0});
    for (size_t i = 0; i < profile.covmap.members.count; i++)
        read_files(profile.covmap.members.items[i]);
    for (size_t i = 0; i < profile.covfun.members.count; i++)
        read_regions(mapping_entry_decode(profile.covfun.members.items[i]).map);
    profile_free(&profile);
    return 0;
}
