/*
 * Usage: direct CODE-OBJECT ROUNDS LOADS [single|single-kept|old|unfrozen|leave|nowait]
 * Uses ROCr without HIP. Each round starts the runtime, loads, runs and destroys the code object
 * LOADS times, and shuts down. Prints the memory in use at the end, in bytes.
 */
#include <err.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

#define CHECK(call) check(call, #call)

static const char *variant = "";
static hsa_agent_t gpu;
static hsa_queue_t *queue;
static hsa_signal_t done;
static uint64_t submitted;
static struct arguments {
    int *results, count;
    char implicit[256];
} *arguments;

static bool is(const char *name)
{
    return strcmp(variant, name) == 0;
}

static void check(hsa_status_t status, const char *call)
{
    if (status != HSA_STATUS_SUCCESS && status != HSA_STATUS_INFO_BREAK)
        errx(1, "%s failed with %#x", call, status);
}

static hsa_status_t find_gpu(hsa_agent_t agent, void *unused)
{
    hsa_device_type_t type;

    (void)unused;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    gpu = agent;
    return type == HSA_DEVICE_TYPE_GPU ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static hsa_status_t allocate(hsa_region_t region, void *unused)
{
    uint32_t flags = 0;

    (void)unused;
    hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags);
    if (!(flags & HSA_REGION_GLOBAL_FLAG_KERNARG))
        return HSA_STATUS_SUCCESS;
    CHECK(hsa_memory_allocate(region, sizeof(*arguments) + ITEM_COUNT * sizeof(int),
                              (void **)&arguments));
    *arguments = (struct arguments){.results = (int *)(arguments + 1), .count = ITEM_COUNT};
    return HSA_STATUS_INFO_BREAK;
}

static hsa_executable_t load(int file)
{
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;

    CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &executable));
    if (is("old")) {
        void *bytes = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);

        CHECK(hsa_executable_load_code_object(executable, gpu,
                                              (hsa_code_object_t){(uintptr_t)bytes}, NULL));
    } else {
        CHECK(hsa_code_object_reader_create_from_file(file, &reader));
        CHECK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
        CHECK(hsa_code_object_reader_destroy(reader));
    }
    return executable;
}

/* As a queue's only producer may, this keeps the write index to itself. */
static void launch(hsa_executable_t executable)
{
    hsa_kernel_dispatch_packet_t *packet =
        (hsa_kernel_dispatch_packet_t *)queue->base_address + submitted % queue->size;
    hsa_executable_symbol_t kernel;

    CHECK(hsa_executable_freeze(executable, NULL));
    CHECK(hsa_executable_get_symbol_by_name(executable, "work.kd", &gpu, &kernel));
    CHECK(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                         &packet->kernel_object));
    packet->setup = 1;
    packet->workgroup_size_x = BLOCK_SIZE;
    packet->grid_size_x = BLOCK_COUNT * BLOCK_SIZE;
    packet->workgroup_size_y = packet->workgroup_size_z = 1;
    packet->grid_size_y = packet->grid_size_z = 1;
    packet->kernarg_address = arguments;
    packet->completion_signal = done;
    hsa_signal_store_relaxed(done, 1);
    __atomic_store_n(&packet->header, HSA_PACKET_TYPE_KERNEL_DISPATCH, __ATOMIC_RELEASE);
    hsa_queue_store_write_index_screlease(queue, submitted + 1);
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)submitted++);
    while (!is("nowait") && hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                                      HSA_WAIT_STATE_BLOCKED))
        continue;
}

static void run_round(int file, long loads)
{
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(find_gpu, NULL));
    CHECK(hsa_agent_iterate_regions(gpu, allocate, NULL));
    CHECK(hsa_signal_create(1, 0, NULL, &done));
    CHECK(hsa_queue_create(
        gpu, 64, is("single") || is("single-kept") ? HSA_QUEUE_TYPE_SINGLE : HSA_QUEUE_TYPE_MULTI,
        NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
    submitted = 0;
    while (loads--) {
        hsa_executable_t executable = load(file);

        if (!is("unfrozen"))
            launch(executable);
        if (!is("leave") && !is("nowait") && !is("single") && !is("single-kept"))
            CHECK(hsa_executable_destroy(executable));
    }
    printf("%zu\n", mallinfo2().uordblks);
    if (!is("nowait") && !is("single-kept")) {
        CHECK(hsa_queue_destroy(queue));
        CHECK(hsa_signal_destroy(done));
    }
    CHECK(hsa_shut_down());
}

int main(int argc, char **argv)
{
    int file = argc > 3 ? open(argv[1], O_RDONLY) : -1;

    if (file < 0)
        err(2, "no code object");
    variant = argc > 4 ? argv[4] : "";
    for (long rounds = strtol(argv[2], NULL, 10); rounds--;)
        run_round(file, strtol(argv[3], NULL, 10));
    return 0;
}
