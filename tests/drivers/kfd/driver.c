/* /dev/kfd and the render nodes: one sparse file, for ROCr to map, and the ioctls on it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "tests/drivers/kfd/kfd.h"

#define FILE_SIZE (INT64_C(1) << 44)
#define MEMORY_SIZE (UINT64_C(4) << 30)
#define NUMBER(name) _IOC_NR(AMDKFD_IOC_##name)
#define NUMBER_AVAILABLE_MEMORY 0x23 /* Newer than some kernels' header. */

static int file = -1;
static struct stat identity;

/* Reads a one-line file of a node. False if there is no such node. */
static bool read_node(unsigned node, const char *name, struct buffer *line)
{
    char path[PATH_MAX];
    const char *topology = getenv("KFD_TOPOLOGY");

    if (!topology)
        die("KFD_TOPOLOGY is not set");
    snprintf(path, sizeof(path), "%s/nodes/%u/%s", topology, node, name);
    buffer_truncate(line, 0);
    if (file_read(path, line) || !line->size)
        return false;
    buffer_truncate(line, line->size - 1);
    return true;
}

static void start(void)
{
    struct buffer processor = {0};

    file = memfd_create("kfd", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, FILE_SIZE) || fstat(file, &identity))
        die("cannot make the driver's file: %m");
    if (!read_node(1, "name", &processor))
        die("the topology has no GPU");
    /* Not on a queue's thread, which would wait for ever if this one holds the loader's lock. */
    decode_start(buffer_string(&processor));
    buffer_free(&processor);
}

int driver_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start);
    return fcntl(file, F_DUPFD_CLOEXEC, 3);
}

int driver_file(void)
{
    return file;
}

bool driver_owns(int fd)
{
    struct stat status;

    return file >= 0 && fstat(fd, &status) == 0 && file_same(&status, &identity);
}

static int get_version(struct kfd_ioctl_get_version_args *arguments)
{
    arguments->major_version = 1;
    arguments->minor_version = 11;
    return 0;
}

static int get_clocks(struct kfd_ioctl_get_clock_counters_args *arguments)
{
    uint64_t now = clock_read_ns(CLOCK_BOOTTIME);

    arguments->gpu_clock_counter = now;
    arguments->cpu_clock_counter = now;
    arguments->system_clock_counter = now;
    arguments->system_clock_freq = NS_PER_SECOND;
    return 0;
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *arguments)
{
    struct kfd_process_device_apertures *each = (void *)arguments->kfd_process_device_apertures_ptr;
    struct buffer id = {0};
    unsigned count = 0;

    for (; read_node(count + 1, "gpu_id", &id); count++) {
        if (count >= arguments->num_of_nodes)
            continue;
        each[count] = (struct kfd_process_device_apertures){
            .lds_base = SHARED_APERTURE,
            .lds_limit = SHARED_APERTURE + UINT32_MAX,
            .scratch_base = PRIVATE_APERTURE,
            .scratch_limit = PRIVATE_APERTURE + UINT32_MAX,
            .gpuvm_base = 1 << 24,
            .gpuvm_limit = (UINT64_C(1) << 47) - 1,
            .gpu_id = strtoul(buffer_string(&id), NULL, 10),
        };
    }
    arguments->num_of_nodes = count;
    buffer_free(&id);
    return 0;
}

/* Every GPU sees all memory. Unmapping has the same arguments. */
static int map_memory(struct kfd_ioctl_map_memory_to_gpu_args *arguments)
{
    arguments->n_success = arguments->n_devices;
    return 0;
}

int driver_ioctl(unsigned long request, void *arguments)
{
    switch (_IOC_NR(request)) {
    case NUMBER(GET_VERSION):
        return get_version(arguments);
    case NUMBER(GET_CLOCK_COUNTERS):
        return get_clocks(arguments);
    case NUMBER(GET_PROCESS_APERTURES_NEW):
        return get_apertures(arguments);
    case NUMBER(ALLOC_MEMORY_OF_GPU):
        return memory_allocate_ioctl(arguments);
    case NUMBER(FREE_MEMORY_OF_GPU):
        return memory_free_ioctl(arguments);
    case NUMBER(MAP_MEMORY_TO_GPU):
    case NUMBER(UNMAP_MEMORY_FROM_GPU):
        return map_memory(arguments);
    case NUMBER_AVAILABLE_MEMORY:
        *(uint64_t *)arguments = MEMORY_SIZE;
        return 0;
    case NUMBER(CREATE_EVENT):
        return event_create_ioctl(arguments);
    case NUMBER(DESTROY_EVENT):
        event_destroy(((struct kfd_ioctl_destroy_event_args *)arguments)->event_id);
        return 0;
    case NUMBER(SET_EVENT):
        event_set(((struct kfd_ioctl_set_event_args *)arguments)->event_id, true);
        return 0;
    case NUMBER(RESET_EVENT):
        event_set(((struct kfd_ioctl_reset_event_args *)arguments)->event_id, false);
        return 0;
    case NUMBER(WAIT_EVENTS):
        return event_wait_ioctl(arguments);
    case NUMBER(CREATE_QUEUE):
        return queue_create_ioctl(arguments);
    case NUMBER(DESTROY_QUEUE):
        return queue_destroy_ioctl(arguments);
    case NUMBER(SET_XNACK_MODE):
        ((struct kfd_ioctl_set_xnack_mode_args *)arguments)->xnack_enabled = 0;
        return 0;
    case NUMBER(ACQUIRE_VM):
    case NUMBER(GET_TILE_CONFIG):
    case NUMBER(SET_CU_MASK):
    case NUMBER(SET_MEMORY_POLICY):
    case NUMBER(SET_SCRATCH_BACKING_VA):
    case NUMBER(SET_TRAP_HANDLER):
    case NUMBER(UPDATE_QUEUE):
        return 0;
    default:
        return -EINVAL; /* As from an older driver. */
    }
}
