/*
 * What device code a run had, so that a report can show the part that was never loaded. Each entry
 * is stored as a function name that no record uses; docs/formats.md lists them.
 */
#pragma once

#include "base/buffer.h"
#include "profile/filters.h"
#include "profile/names.h"

/* An image of OpenMP code was loaded that clang built without gpuprof-cc. */
#define INVENTORY_STOCK_OPENMP "gpuprof-stock-openmp-1"

/* Of a run with --instrument or --sass. */
struct inventory_settings {
    unsigned architecture;
    struct filters filters;
    bool counts_machine_code;
    char *storage;
};

/* These append a name to the empty `entry`. */
void inventory_name_binary(uint64_t identity, const char *path, struct buffer *entry);
/* A fat binary that such a run saw being loaded, whether or not it got counters. */
void inventory_name_image(uint64_t fingerprint, struct buffer *entry);
void inventory_name_settings(const struct inventory_settings *settings, struct buffer *entry);

/* A zeroed one is empty. Its strings last as long as it and the names do. */
struct inventory {
    const struct name_index *names;
    ARRAY(struct inventory_binary {
        uint64_t identity;
        const char *path;
    })
    binaries;
    ARRAY(struct inventory_settings) settings;
    bool has_stock_openmp;
};

/* 0 or -ENOMEM. */
int inventory_read(struct inventory *inventory, const struct name_index *names);
bool inventory_has_image(const struct inventory *inventory, uint64_t fingerprint);
void inventory_free(struct inventory *inventory);
