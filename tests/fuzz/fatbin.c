/* Fat binaries, and the cubins and PTX in them. */
#include "image/fatbin.h"
#include "image/cubin.h"
#include "image/walk.h"
#include "sass/map.h"
#include "tests/fuzz/fuzz.h"

static int check_name(const struct cubin_function *function, void *size)
{
    fuzz_assert(strlen(function->name) < *(size_t *)size);
    fuzz_assert(!function->register_bound || function->register_bound_at + 2 <= *(size_t *)size);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = span_of(data, size);
    struct fatbin_entry entry;
    struct fault fault = {0};
    struct sass_map map = {0};
    struct fatbin fatbin;

    image_walk(bytes, fuzz_image, NULL, &fault);
    cubin_each_function(bytes, check_name, &size, &fault);
    if (!sass_map_lines(&map, bytes, &(struct sass_request){0}, &fault))
        for (size_t i = 0; i < map.words.count; i++)
            fuzz_assert(map.words.items[i].first + map.words.items[i].count <= map.word_count);
    sass_map_free(&map);
    if (!fatbin_matches(bytes) || fatbin_open(&bytes, &fatbin, &fault))
        return 0;
    if (fatbin_best(fatbin, IMAGE_ELF, 90, &entry, &fault) > 0)
        fuzz_assert(entry.format == IMAGE_ELF && entry.architecture <= 90);
    if (fatbin_best(fatbin, IMAGE_PTX, 90, &entry, &fault) > 0)
        fuzz_assert(entry.format == IMAGE_PTX && entry.architecture <= 90);
    return 0;
}
