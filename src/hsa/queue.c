#include "hsa/queue.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pin_list.h"
#include "core/status.h"

/* It waits for all earlier packets, then writes the device's caches back. */
#define BARRIER_HEADER                                                                             \
    (HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |      \
     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |                           \
     HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)

/* What an idle queue may need to answer, however little time is left. */
#define ANSWER_NS (NS_PER_SECOND / 10)

struct queue {
    struct pin_list_item item;
    hsa_queue_t *handle;
    bool single_producer;
    _Atomic uint64_t finished; /* The packets before this one are known to have ended. */
};

static struct pin_list queues = PIN_LIST_INITIALIZER;

/* Some of the queues that have been adopted, so that a dispatch need not search the list. */
static const hsa_queue_t *_Atomic known[61];

static size_t known_slot(const hsa_queue_t *handle)
{
    return (uintptr_t)handle % COUNT_OF(known);
}

static struct queue *new_queue(hsa_queue_t *handle, hsa_queue_type32_t type)
{
    struct queue *queue = malloc(sizeof(*queue));

    if (queue)
        *queue =
            (struct queue){{.key = (uintptr_t)handle}, handle, type == HSA_QUEUE_TYPE_SINGLE, 0};
    else
        status_note_partial("out of memory: kernels that still run at exit will not be waited for");
    return queue;
}

void hsa_queues_add(hsa_queue_t *handle, hsa_queue_type32_t type)
{
    struct queue *queue = new_queue(handle, type);

    if (queue)
        pin_list_add(&queues, &queue->item);
}

bool hsa_queues_know(const hsa_queue_t *handle)
{
    return known[known_slot(handle)] == handle;
}

/* A queue of a copy engine has packets of another form. */
void hsa_queues_adopt(hsa_queue_t *handle, hsa_queue_type32_t type)
{
    struct queue *queue =
        handle->features & HSA_QUEUE_FEATURE_KERNEL_DISPATCH ? new_queue(handle, type) : NULL;

    if (queue && !pin_list_add_new(&queues, &queue->item))
        free(queue);
    known[known_slot(handle)] = handle;
}

/* The cooperative queue is shared: ROCr counts its creations, and so it is listed once for each. */
void hsa_queues_remove(hsa_queue_t *handle)
{
    struct queue *queue;

    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (!handle || known[i] == handle)
            known[i] = NULL;
    do {
        queue = pin_list_take(&queues, (uintptr_t)handle);
        free(queue);
    } while (!handle && queue);
}

struct wait {
    struct queue *queue;
    uint64_t start, deadline;
};

/* -ECANCELED if the program is destroying the queue, which ends its kernels. */
static int pause_briefly(const struct wait *wait)
{
    if (pin_is_closed(&wait->queue->item.pins))
        return -ECANCELED;
    if (clock_steady_ns() >= wait->deadline)
        return -ETIMEDOUT;
    clock_back_off(wait->start);
    return 0;
}

/* A packet's place in the ring is claimed only when it is free, since a claim cannot be taken back.
 */
static int claim_packet(const struct wait *wait, uint64_t *index)
{
    hsa_queue_t *handle = wait->queue->handle;
    int error = 0;

    while (!error) {
        uint64_t read = rocr.hsa_queue_load_read_index_scacquire(handle);

        *index = rocr.hsa_queue_load_write_index_scacquire(handle);
        if (*index - read >= handle->size)
            error = pause_briefly(wait);
        else if (rocr.hsa_queue_cas_write_index_scacq_screl(handle, *index, *index + 1) == *index)
            break;
    }
    return error;
}

static void submit_barrier(hsa_queue_t *handle, uint64_t index, hsa_signal_t done)
{
    hsa_barrier_and_packet_t *packet =
        (hsa_barrier_and_packet_t *)handle->base_address + index % handle->size;

    /* The device may read the packet as soon as its first word is set. */
    memset((uint32_t *)packet + 1, 0, sizeof(*packet) - sizeof(uint32_t));
    packet->completion_signal = done;
#ifdef __x86_64__
    __builtin_ia32_sfence(); /* Newer HIP has rings in device memory, where stores are reordered. */
#endif
    __atomic_store_n((uint32_t *)packet, BARRIER_HEADER, __ATOMIC_RELEASE);
    rocr.hsa_signal_store_screlease(handle->doorbell_signal, (hsa_signal_value_t)index);
}

static int wait_with_barrier(const struct wait *wait, struct fault *fault)
{
    hsa_signal_t done;
    uint64_t index;
    int error =
        hsa_api_check(rocr.hsa_signal_create(1, 0, NULL, &done), "hsa_signal_create", fault);

    if (error)
        return error;
    error = claim_packet(wait, &index);
    if (!error) {
        submit_barrier(wait->queue->handle, index, done);
        while (!error && rocr.hsa_signal_load_scacquire(done) > 0)
            error = pause_briefly(wait);
        if (error)
            return error; /* The device will still write to the signal. */
        wait->queue->finished = index + 1;
    }
    rocr.hsa_signal_destroy(done);
    return error;
}

/*
 * A sole producer may keep the write index to itself, and a packet of ours would derail it. So all
 * that can be known is that its last packet has started.
 */
static int wait_until_taken(const struct wait *wait, uint64_t end, struct fault *fault)
{
    int error = 0;

    while (!error && rocr.hsa_queue_load_read_index_scacquire(wait->queue->handle) < end)
        error = pause_briefly(wait);
    return error ? error
                 : fault_set(fault, EBUSY,
                             "a queue of type HSA_QUEUE_TYPE_SINGLE does not tell when they end; "
                             "destroy it first");
}

static int wait_for(struct queue *queue, uint64_t deadline, struct fault *fault)
{
    uint64_t end = rocr.hsa_queue_load_write_index_scacquire(queue->handle);
    struct wait wait = {queue, clock_steady_ns(), deadline};
    int error;

    if (end == queue->finished)
        return 0;
    if (wait.deadline < wait.start + ANSWER_NS)
        wait.deadline = wait.start + ANSWER_NS;
    error = queue->single_producer ? wait_until_taken(&wait, end, fault)
                                   : wait_with_barrier(&wait, fault);
    return error == -ECANCELED ? 0 : error;
}

int hsa_queues_wait(uint64_t deadline, struct fault *fault)
{
    int result = 0;

    for (struct queue *queue = NULL; (queue = pin_list_next(&queues, PIN_LIST_ANY, queue));) {
        int error = wait_for(queue, deadline, fault);

        result = result == -ETIMEDOUT || !error ? result : error;
    }
    return result;
}
