/*
 * Another ROCr tool. Loaded before gpuprof, it lies beneath it and sees the calls that it makes.
 *
 *     SPY_LOG    a file that gets a line for each of those calls
 *     SPY_FAIL   the number of the call that fails, from 1
 *     SPY_HANG   if set, copies never return
 */
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ven_amd_loader.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum slot {
    MEMORY_COPY = 35,
    SIGNAL_CREATE = 37,
    GET_EXTENSION_TABLE = 98,
};

static __typeof__(&hsa_memory_copy) real_copy;
static __typeof__(&hsa_signal_create) real_create;
static __typeof__(&hsa_system_get_major_extension_table) real_get_table;
static __typeof__(&hsa_ven_amd_loader_loaded_code_object_get_info) real_get_info;

/* Other programs' calls, such as HIP's, come here from ROCr's own entry points. */
static bool fails(const char *name, const void *caller)
{
    static atomic_long calls;
    const char *path = getenv("SPY_LOG"), *failing = getenv("SPY_FAIL");
    Dl_info object;
    FILE *log;

    if (!dladdr(caller, &object) || !strstr(object.dli_fname, "libgpuprof"))
        return false;
    log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", name);
        fclose(log);
    }
    return failing && ++calls == strtol(failing, NULL, 10);
}

#define FAILS() fails(__func__, __builtin_return_address(0))

static hsa_status_t copy(void *to, const void *from, size_t size)
{
    if (FAILS())
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    while (getenv("SPY_HANG"))
        pause();
    return real_copy(to, from, size);
}

static hsa_status_t create_signal(hsa_signal_value_t value, uint32_t count,
                                  const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    return FAILS() ? HSA_STATUS_ERROR_OUT_OF_RESOURCES
                   : real_create(value, count, consumers, signal);
}

static hsa_status_t get_info(hsa_loaded_code_object_t loaded,
                             hsa_ven_amd_loader_loaded_code_object_info_t attribute, void *value)
{
    return FAILS() ? HSA_STATUS_ERROR : real_get_info(loaded, attribute, value);
}

static hsa_status_t get_table(uint16_t extension, uint16_t version, size_t size, void *table)
{
    hsa_ven_amd_loader_1_01_pfn_t *loader = table;
    hsa_status_t status =
        FAILS() ? HSA_STATUS_ERROR : real_get_table(extension, version, size, table);

    if (status == HSA_STATUS_SUCCESS && extension == HSA_EXTENSION_AMD_LOADER &&
        size >= sizeof(*loader)) {
        real_get_info = loader->hsa_ven_amd_loader_loaded_code_object_get_info;
        loader->hsa_ven_amd_loader_loaded_code_object_get_info = get_info;
    }
    return status;
}

bool OnLoad(void **table);

/* Both tables start with a version of two pointers' size. */
bool OnLoad(void **table)
{
    void **slots = (void **)table[2] + 2;

    real_copy = slots[MEMORY_COPY];
    real_create = slots[SIGNAL_CREATE];
    real_get_table = slots[GET_EXTENSION_TABLE];
    slots[MEMORY_COPY] = copy;
    slots[SIGNAL_CREATE] = create_signal;
    slots[GET_EXTENSION_TABLE] = get_table;
    return true;
}
