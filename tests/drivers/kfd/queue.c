/* A thread for each queue takes its packets in order, once its doorbell has rung. */
#include <errno.h>
#include <hsa/amd_hsa_signal.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/array.h"
#include "base/clock.h"
#include "tests/drivers/kfd/kfd.h"

#define SILENT UINT64_MAX
#define VENDOR_FORMAT_PM4 1 /* ROCr sends these to flush caches, and there are none. */

union packet {
    struct {
        uint16_t header, vendor_format;
    };
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
};

struct queue {
    union packet *ring; /* NULL if the queue is unused. */
    uint64_t size;
    _Atomic uint64_t *read_index, *doorbell;
    atomic_bool stop;
    pthread_t thread;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct queue queues[DOORBELL_SIZE / sizeof(uint64_t)];
static _Atomic uint64_t *doorbells;

static void wait_for_dependencies(struct queue *queue, const hsa_barrier_and_packet_t *barrier)
{
    uint64_t start = clock_steady_ns();

    for (size_t i = 0; i < COUNT_OF(barrier->dep_signal); i++) {
        const amd_signal_t *signal = (const amd_signal_t *)barrier->dep_signal[i].handle;

        while (signal && __atomic_load_n(&signal->value, __ATOMIC_ACQUIRE) && !queue->stop)
            clock_back_off(start);
    }
}

static void complete(amd_signal_t *signal, uint64_t started)
{
    /* The signal may be destroyed as soon as its value falls. */
    uint32_t event = signal->event_mailbox_ptr ? signal->event_id : 0;

    signal->start_ts = started;
    signal->end_ts = clock_read_ns(CLOCK_BOOTTIME);
    __atomic_fetch_sub(&signal->value, 1, __ATOMIC_RELEASE);
    if (event)
        event_set(event, true);
}

/* False if the next packet has not been written yet. */
static bool run_next(struct queue *queue)
{
    uint64_t index = *queue->read_index, started = clock_read_ns(CLOCK_BOOTTIME);
    union packet *slot = &queue->ring[index % queue->size], packet;
    unsigned type = __atomic_load_n(&slot->header, __ATOMIC_ACQUIRE) & 0xff;

    if (type == HSA_PACKET_TYPE_INVALID)
        return false;
    packet = *slot;
    /* As hardware does, this frees the slot when the packet starts, long before it ends. */
    __atomic_store_n(&slot->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
    *queue->read_index = index + 1;
    if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
        dispatch_run(&packet.dispatch, index, &queue->stop);
    else if (type == HSA_PACKET_TYPE_BARRIER_AND)
        wait_for_dependencies(queue, &packet.barrier);
    else if (type != HSA_PACKET_TYPE_VENDOR_SPECIFIC ||
             (packet.vendor_format & 0xff) != VENDOR_FORMAT_PM4)
        die("cannot run a packet of type %u, format %u", type, packet.vendor_format);
    if (packet.barrier.completion_signal.handle && !queue->stop)
        complete((amd_signal_t *)packet.barrier.completion_signal.handle, started);
    return true;
}

static void *serve(void *context)
{
    struct queue *queue = context;
    uint64_t idle_since = clock_steady_ns();
    sigset_t all;

    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    while (!queue->stop) {
        if (atomic_exchange(queue->doorbell, SILENT) == SILENT) {
            clock_back_off(idle_since);
            continue;
        }
        while (!queue->stop && run_next(queue))
            idle_since = clock_steady_ns();
    }
    return NULL;
}

static int start(size_t id, struct kfd_ioctl_create_queue_args *arguments)
{
    struct queue *queue = &queues[id];

    if (!doorbells)
        doorbells = mmap(NULL, DOORBELL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, driver_file(),
                         DOORBELL_OFFSET);
    if (doorbells == MAP_FAILED)
        die("cannot map the doorbells: %m");
    doorbells[id] = SILENT;
    *queue = (struct queue){
        .ring = (union packet *)arguments->ring_base_address,
        .size = arguments->ring_size / sizeof(union packet),
        .read_index = (_Atomic uint64_t *)arguments->read_pointer_address,
        .doorbell = &doorbells[id],
    };
    arguments->queue_id = id;
    arguments->doorbell_offset = DOORBELL_OFFSET + id * sizeof(*doorbells);
    return -pthread_create(&queue->thread, NULL, serve, queue);
}

int queue_create_ioctl(struct kfd_ioctl_create_queue_args *arguments)
{
    size_t id = 0;
    int error;

    if (arguments->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
        return -EINVAL;
    pthread_mutex_lock(&lock);
    while (id < COUNT_OF(queues) && queues[id].ring)
        id++;
    error = id < COUNT_OF(queues) ? start(id, arguments) : -ENOSPC;
    pthread_mutex_unlock(&lock);
    return error;
}

int queue_destroy_ioctl(const struct kfd_ioctl_destroy_queue_args *arguments)
{
    struct queue *queue = &queues[arguments->queue_id];

    queue->stop = true;
    pthread_join(queue->thread, NULL);
    pthread_mutex_lock(&lock);
    queue->ring = NULL;
    pthread_mutex_unlock(&lock);
    return 0;
}
