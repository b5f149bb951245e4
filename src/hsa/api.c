#include "hsa/api.h"

#include <errno.h>
#include <stddef.h>

struct table_version {
    uint32_t major, size, step, reserved;
};

struct core_table {
    struct table_version version;
    void *entries[];
};

struct api_table {
    struct table_version version;
    struct core_table *core;
};

#define ENTRIES_NEEDED 123

struct hsa_functions rocr;
hsa_ven_amd_loader_1_01_pfn_t rocr_loader;

#define SAVE(entry, name) rocr.name = (__typeof__(&name))core->entries[entry];
#define REPLACE(entry, name)                                                                       \
    if (hooks->name)                                                                               \
        core->entries[entry] = (void *)hooks->name;

int hsa_api_attach(void *table, const struct hsa_functions *hooks, struct fault *fault)
{
    struct core_table *core = ((struct api_table *)table)->core;
    int error;

    /* ROCm 6.0 went to version 2 without moving an entry. */
    if (core->version.major < 1 || core->version.major > 2 ||
        core->version.size < offsetof(struct core_table, entries[ENTRIES_NEEDED]))
        return fault_set(fault, ENOTSUP,
                         "its function table has version %u and %u bytes, which this gpuprof does "
                         "not know",
                         core->version.major, core->version.size);
    HSA_FUNCTIONS(SAVE)
    error = hsa_api_check(rocr.hsa_system_get_major_extension_table(
                              HSA_EXTENSION_AMD_LOADER, 1, sizeof(rocr_loader), &rocr_loader),
                          "hsa_system_get_major_extension_table", fault);
    if (error)
        return error;
    HSA_FUNCTIONS(REPLACE)
    return 0;
}

int hsa_api_check(hsa_status_t status, const char *call, struct fault *fault)
{
    const char *text = NULL;

    if (status == HSA_STATUS_SUCCESS)
        return 0;
    if (status == HSA_STATUS_ERROR_NOT_INITIALIZED)
        return fault_set(fault, ESHUTDOWN, "ROCr has shut down");
    if (rocr.hsa_status_string(status, &text) != HSA_STATUS_SUCCESS || !text)
        return fault_set(fault, EIO, "%s failed with status %#x", call, status);
    return fault_set(fault, EIO, "%s failed: %s", call, text);
}
