/*
 * A preload and a ROCr tool that makes the program's queues without the entry that later tools
 * hook, as hsa_amd_queue_create does.
 */
#include <hsa/hsa.h>
#include <stdint.h>

#define QUEUE_CREATE_ENTRY 7
#define VERSION_WORDS 2

const uint32_t HSA_AMD_TOOL_PRIORITY = 1;
static __typeof__(&hsa_queue_create) unhooked;

bool OnLoad(void **table, uint64_t version, uint64_t failed_count, const char *const *failed)
{
    void **core = table[VERSION_WORDS];

    (void)version, (void)failed_count, (void)failed;
    if (!unhooked)
        unhooked = core[VERSION_WORDS + QUEUE_CREATE_ENTRY];
    return true;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **queue)
{
    return unhooked(agent, size, type, callback, data, private_size, group_size, queue);
}
