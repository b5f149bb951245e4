/* Runs the work-groups of a kernel one after another, and each one's waves from barrier to barrier.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "tests/drivers/kfd/wave.h"

struct kernel_descriptor {
    uint32_t shared_size, private_size, argument_size, reserved;
    int64_t entry_offset;
    uint32_t unused[7];
    uint32_t resources; /* COMPUTE_PGM_RSRC2 */
    uint16_t properties;
};

#define PROPERTY_PRIVATE_BUFFER (1 << 0)
#define PROPERTY_FIRST_POINTER (1 << 1)
#define PROPERTY_WAVE32 (1 << 10)
#define RESOURCE_USER_REGISTERS(resources) ((resources) >> 1 & 31)
#define RESOURCE_GROUP_ID_X (1 << 7)

struct launch {
    const hsa_kernel_dispatch_packet_t *packet;
    uint64_t id;
    const atomic_bool *stop;
    struct kernel_descriptor kernel;
    unsigned lanes;
    bool trace;
    struct workspace {
        uint8_t shared[SHARED_SIZE];
        struct wave waves[1024 / 32];
    } *workspace;
};

struct group {
    uint32_t id[3], size[3];
};

static void set_scalars(const struct launch *launch, const struct group *group, struct wave *wave)
{
    /* The packet, the queue, the arguments, the packet's number, and flat scratch. */
    const uint64_t pointers[] = {(uintptr_t)launch->packet, 0,
                                 (uintptr_t)launch->packet->kernarg_address, launch->id, 0};
    unsigned next = launch->kernel.properties & PROPERTY_PRIVATE_BUFFER ? 4 : 0;

    memset(wave->scalar, 0, sizeof(wave->scalar));
    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        if (launch->kernel.properties & PROPERTY_FIRST_POINTER << i) {
            memcpy(&wave->scalar[next], &pointers[i], sizeof(pointers[i]));
            next += 2;
        }
    }
    next = RESOURCE_USER_REGISTERS(launch->kernel.resources);
    for (unsigned axis = 0; axis < 3; axis++)
        if (launch->kernel.resources & RESOURCE_GROUP_ID_X << axis)
            wave->scalar[next++] = group->id[axis];
}

/* Returns the number of waves. */
static unsigned start_waves(const struct launch *launch, const struct group *group)
{
    unsigned threads = group->size[0] * group->size[1] * group->size[2];

    for (unsigned thread = 0; thread < threads; thread++) {
        struct wave *wave = &launch->workspace->waves[thread / launch->lanes];
        unsigned lane = thread % launch->lanes;

        if (lane == 0) {
            wave->state = WAVE_RUNNING;
            wave->lanes = launch->lanes;
            wave->pc = launch->packet->kernel_object + launch->kernel.entry_offset;
            wave->shared = launch->workspace->shared;
            set_scalars(launch, group, wave);
        }
        wave->scalar[EXEC + lane / 32] |= UINT32_C(1) << lane % 32;
        wave->vector[0][lane] = thread % group->size[0];
        wave->vector[1][lane] = thread / group->size[0] % group->size[1];
        wave->vector[2][lane] = thread / group->size[0] / group->size[1];
    }
    return (threads + launch->lanes - 1) / launch->lanes;
}

static void run_wave(const struct launch *launch, struct wave *wave)
{
    if (wave->state == WAVE_AT_BARRIER)
        wave->state = WAVE_RUNNING;
    while (wave->state == WAVE_RUNNING && !*launch->stop) {
        const struct instruction *instruction = decode(wave->pc, wave->lanes);

        if (launch->trace)
            fprintf(stderr, "%" PRIx64 " %016" PRIx64 " %s\n", wave->pc, wave_mask(wave, EXEC),
                    instruction->text);
        wave->pc += instruction->size;
        instruction->run(wave, instruction);
    }
}

static void run_group(const struct launch *launch, const struct group *group)
{
    unsigned count = start_waves(launch, group);
    bool waiting = true;

    while (waiting && !*launch->stop) {
        waiting = false;
        for (unsigned i = 0; i < count; i++) {
            run_wave(launch, &launch->workspace->waves[i]);
            waiting |= launch->workspace->waves[i].state == WAVE_AT_BARRIER;
        }
    }
}

/* False if the grid has fewer groups. The last group along an axis may be smaller. */
static bool find_group(const hsa_kernel_dispatch_packet_t *packet, uint64_t number,
                       struct group *group)
{
    const uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
    const uint32_t full[] = {packet->workgroup_size_x, packet->workgroup_size_y,
                             packet->workgroup_size_z};

    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t count = (grid[axis] + full[axis] - 1) / full[axis], left;

        group->id[axis] = number % count;
        left = grid[axis] - group->id[axis] * full[axis];
        group->size[axis] = left < full[axis] ? left : full[axis];
        number /= count;
    }
    return number == 0;
}

void dispatch_run(const hsa_kernel_dispatch_packet_t *packet, uint64_t id, const atomic_bool *stop)
{
    struct launch launch = {.packet = packet, .id = id, .stop = stop, .trace = getenv("KFD_TRACE")};
    const char *delay = getenv("KFD_DELAY_MS");
    struct group group;

    memcpy(&launch.kernel, memory_at(packet->kernel_object), sizeof(launch.kernel));
    launch.lanes = launch.kernel.properties & PROPERTY_WAVE32 ? 32 : 64;
    launch.workspace = mmap(NULL, sizeof(*launch.workspace), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (launch.workspace == MAP_FAILED)
        die("out of memory");
    /* ROCr's own copy kernels state no size for their arguments. */
    if (delay && launch.kernel.argument_size)
        usleep(1000 * strtoul(delay, NULL, 10));
    for (uint64_t number = 0; !*stop && find_group(packet, number, &group); number++)
        run_group(&launch, &group);
    munmap(launch.workspace, sizeof(*launch.workspace));
}
