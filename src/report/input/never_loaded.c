#include "report/input/never_loaded.h"

#include <errno.h>

#include "base/file.h"
#include "base/oom.h"
#include "image/cubin.h"
#include "image/elf.h"
#include "image/fatbin.h"
#include "image/host_file.h"
#include "image/survey.h"
#include "profile/unit.h"
#include "ptx/instrument.h"
#include "sass/map.h"

struct search {
    const struct inventory_settings *settings;
    struct profile *mapping;
    struct buffer storage;
};

static bool wants_kernel(struct span name, void *context)
{
    const struct search *search = context;

    return filters_want_kernel(&search->settings->filters, name);
}

static int refuse_ptx_as_source(struct buffer *path, void *context)
{
    (void)context;
    return path->size ? 0 : -ENODATA;
}

static int add_mapping(struct search *search, struct span bytes)
{
    struct profile unit = {0};
    int error = unit_decode(bytes, &unit, &(struct span){0}, &(struct fault){0});

    oom_unless(error || (!set_add_all(&search->mapping->names, &unit.names) &&
                         !set_add_all(&search->mapping->covmap, &unit.covmap) &&
                         !set_add_all(&search->mapping->covfun, &unit.covfun)));
    profile_free(&unit);
    return error;
}

static int map_ptx(struct search *search, struct span bytes)
{
    struct instrument_request request = {
        .records = {.locate = refuse_ptx_as_source, .context = search},
        .wants_kernel = wants_kernel,
    };
    struct span text = span_until_nul(bytes);
    struct instrumented result = {0};
    int error = ptx_instrument(text, &request, &result, &(struct fault){0});

    if (!error)
        error = add_mapping(search, buffer_span(&result.unit));
    instrumented_free(&result);
    return error == -ENOENT ? 0 : error;
}

static int map_cubin(struct search *search, struct span bytes)
{
    struct sass_request request = {{.context = search}, wants_kernel};
    struct sass_map map = {0};
    int error = sass_map_lines(&map, bytes, &request, &(struct fault){0});

    if (!error)
        error = add_mapping(search, buffer_span(&map.unit));
    sass_map_free(&map);
    return error;
}

static int stop_at_function(const struct cubin_function *function, void *context)
{
    return wants_kernel(span_of_string(function->name), context) ? -ENODATA : 0;
}

static bool has_own_counters(const struct image *image)
{
    struct survey survey = {0};
    bool found = !survey_add(&survey, image, &(struct fault){0}) && survey_has_counters(&survey);

    survey_free(&survey);
    return found;
}

/* False if it has code, but its lines cannot be known. */
static bool map_fatbin(struct search *search, struct fatbin fatbin)
{
    unsigned architecture = search->settings->architecture;
    bool by_machine_code = search->settings->counts_machine_code;
    struct fatbin_entry entry;
    struct fault ignored;
    struct image image;

    if (fatbin_best(fatbin, by_machine_code ? IMAGE_ELF : IMAGE_PTX, architecture, &entry,
                    &ignored) <= 0 &&
        fatbin_best(fatbin, by_machine_code ? IMAGE_PTX : IMAGE_ELF, architecture, &entry,
                    &ignored) <= 0)
        return true;
    if (fatbin_extract(&entry, &search->storage, &image, &ignored))
        return false;
    if (has_own_counters(&image) ||
        (by_machine_code && image.format == IMAGE_ELF && !map_cubin(search, image.bytes)))
        return true;
    return image.format == IMAGE_PTX
               ? !map_ptx(search, image.bytes)
               : !cubin_each_function(image.bytes, stop_at_function, search, &ignored);
}

/* Returns how many images are left out. */
static size_t map_section(struct search *search, struct span rest,
                          const struct inventory *inventory)
{
    size_t unknown = 0;

    while (rest.size) {
        struct fatbin fatbin;

        if (!rest.data[0]) /* The linker's padding. */
            rest = span_skip(rest, 1);
        else if (fatbin_open(&rest, &fatbin, &(struct fault){0}))
            return unknown + 1;
        else if (!inventory_has_image(inventory, fatbin_fingerprint(fatbin)))
            unknown += !map_fatbin(search, fatbin);
    }
    return unknown;
}

void never_loaded_map(const char *path, const struct inventory *inventory, struct profile *mapping,
                      struct caveats *caveats)
{
    struct search search = {.mapping = mapping};
    char *real = realpath(path, NULL);
    struct elf_section section;
    struct span bytes = {0};
    struct elf_file file;
    size_t unknown = 0;

    for (size_t i = 0; real && i < inventory->settings.count; i++) {
        const struct inventory_settings *settings = &inventory->settings.items[i];

        if (filters_want_library(&settings->filters, real) &&
            (!search.settings || !settings->filters.kernels))
            search.settings = settings;
    }
    if (search.settings && !file_map(path, &bytes) && !elf_open(&file, bytes, &(struct fault){0})) {
        if (elf_find_section(&file, FATBIN_SECTION, &section))
            unknown = map_section(&search, section.bytes, inventory);
        elf_close(&file);
    }
    if (unknown)
        caveats_warn(caveats,
                     "%s has %zu image%s that the run never loaded, and that no total includes: "
                     "that takes %sline information",
                     path, unknown, plural(unknown),
                     search.settings->counts_machine_code ? "" : "PTX with ");
    file_unmap(bytes);
    buffer_free(&search.storage);
    free(real);
}
