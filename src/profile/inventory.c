#include "profile/inventory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define BINARY_PREFIX "gpuprof-binary-1 "
#define IMAGE_PREFIX "gpuprof-loaded-1 "
#define SETTINGS_PREFIX "gpuprof-instrument-1 "
#define MACHINE_CODE_PREFIX "gpuprof-sass-1 "

void inventory_name_binary(uint64_t identity, const char *path, struct buffer *entry)
{
    buffer_printf(entry, BINARY_PREFIX "%016" PRIx64 " %s", identity, path);
}

void inventory_name_image(uint64_t fingerprint, struct buffer *entry)
{
    buffer_printf(entry, IMAGE_PREFIX "%016" PRIx64, fingerprint);
}

void inventory_name_settings(const struct inventory_settings *settings, struct buffer *entry)
{
    const struct filters *filters = &settings->filters;
    const char *const globs[] = {filters->kernels, filters->skipped_kernels, filters->libraries,
                                 filters->skipped_libraries};

    buffer_printf(entry, "%s%u",
                  settings->counts_machine_code ? MACHINE_CODE_PREFIX : SETTINGS_PREFIX,
                  settings->architecture);
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        buffer_printf(entry, "\t%s", globs[i] ? globs[i] : "");
}

static bool read_binary(struct inventory *inventory, const char *text)
{
    char *end;
    uint64_t identity = strtoull(text, &end, 16);

    return *end != ' ' ||
           array_push(&inventory->binaries, (struct inventory_binary){identity, end + 1});
}

static const char *take_globs(char **rest)
{
    const char *globs = strsep(rest, "\t");

    return globs && *globs ? globs : NULL;
}

static bool read_settings(struct inventory *inventory, const char *text, bool counts_machine_code)
{
    struct inventory_settings settings = {.counts_machine_code = counts_machine_code,
                                          .storage = strdup(text)};
    char *rest = settings.storage;

    if (!rest)
        return false;
    settings.architecture = strtoul(strsep(&rest, "\t"), NULL, 10);
    settings.filters.kernels = take_globs(&rest);
    settings.filters.skipped_kernels = take_globs(&rest);
    settings.filters.libraries = take_globs(&rest);
    settings.filters.skipped_libraries = take_globs(&rest);
    if (array_push(&inventory->settings, settings))
        return true;
    free(settings.storage);
    return false;
}

int inventory_read(struct inventory *inventory, const struct name_index *names)
{
    bool read = true;

    inventory->names = names;
    inventory->has_stock_openmp =
        set_find(&names->names, span_of_string(INVENTORY_STOCK_OPENMP)) >= 0;
    for (size_t i = 0; read && i < names->names.members.count; i++) {
        const char *name = set_string(&names->names, i);

        if (span_starts_with(names->names.members.items[i], BINARY_PREFIX))
            read = read_binary(inventory, name + strlen(BINARY_PREFIX));
        else if (span_starts_with(names->names.members.items[i], SETTINGS_PREFIX))
            read = read_settings(inventory, name + strlen(SETTINGS_PREFIX), false);
        else if (span_starts_with(names->names.members.items[i], MACHINE_CODE_PREFIX))
            read = read_settings(inventory, name + strlen(MACHINE_CODE_PREFIX), true);
    }
    return read ? 0 : -ENOMEM;
}

bool inventory_has_image(const struct inventory *inventory, uint64_t fingerprint)
{
    struct buffer entry = {0};
    bool found;

    inventory_name_image(fingerprint, &entry);
    found = set_find(&inventory->names->names, buffer_span(&entry)) >= 0;
    buffer_free(&entry);
    return found;
}

void inventory_free(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->settings.count; i++)
        free(inventory->settings.items[i].storage);
    free(inventory->settings.items);
    free(inventory->binaries.items);
}
