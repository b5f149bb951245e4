/* Events, on which ROCr sleeps while it waits for a signal. */
#include <errno.h>
#include <pthread.h>

#include "base/clock.h"
#include "tests/drivers/kfd/kfd.h"

/*
 * ROCr 6.3's event thread misses a signal that is stored just before it sleeps, and would then keep
 * hsa_queue_destroy waiting for ever. ROCr looks again after any timeout, so long waits end early.
 */
#define LONGEST_WAIT_MS 100

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct event {
    bool used, raised, resets_itself;
    uint64_t times_raised; /* So that a waiter sees an event that another has reset since. */
} events[KFD_SIGNAL_EVENT_LIMIT];

int event_create_ioctl(struct kfd_ioctl_create_event_args *arguments)
{
    uint32_t id = 1;

    pthread_mutex_lock(&lock);
    while (id < KFD_SIGNAL_EVENT_LIMIT && events[id].used)
        id++;
    if (id < KFD_SIGNAL_EVENT_LIMIT)
        events[id] = (struct event){true, false, arguments->auto_reset, events[id].times_raised};
    pthread_mutex_unlock(&lock);
    arguments->event_id = arguments->event_slot_index = arguments->event_trigger_data = id;
    arguments->event_page_offset = EVENT_PAGE_OFFSET;
    return id < KFD_SIGNAL_EVENT_LIMIT ? 0 : -ENOSPC;
}

void event_destroy(uint32_t id)
{
    pthread_mutex_lock(&lock);
    events[id].used = false;
    pthread_mutex_unlock(&lock);
}

void event_set(uint32_t id, bool raised)
{
    pthread_mutex_lock(&lock);
    events[id].raised = raised;
    events[id].times_raised += raised;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static uint64_t times_raised(const struct kfd_event_data *wanted, uint32_t count)
{
    uint64_t sum = 0;

    for (uint32_t i = 0; i < count; i++)
        sum += events[wanted[i].event_id].times_raised;
    return sum;
}

static bool take_raised(const struct kfd_event_data *wanted, uint32_t count)
{
    bool any = false;

    for (uint32_t i = 0; i < count; i++) {
        struct event *event = &events[wanted[i].event_id];

        any |= event->raised;
        event->raised &= !event->resets_itself;
    }
    return any;
}

int event_wait_ioctl(struct kfd_ioctl_wait_events_args *arguments)
{
    const struct kfd_event_data *wanted = (const void *)arguments->events_ptr;
    uint32_t ms = arguments->timeout < LONGEST_WAIT_MS ? arguments->timeout : LONGEST_WAIT_MS;
    struct timespec deadline = clock_timespec(clock_wall_ns() + ms * (NS_PER_SECOND / 1000));
    uint32_t count = arguments->num_events;
    uint64_t before;
    bool woken;

    if (arguments->wait_for_all && count > 1)
        die("cannot wait for all of several events");
    pthread_mutex_lock(&lock);
    before = times_raised(wanted, count);
    do
        woken = take_raised(wanted, count) || times_raised(wanted, count) != before;
    while (!woken && pthread_cond_timedwait(&changed, &lock, &deadline) == 0);
    pthread_mutex_unlock(&lock);
    arguments->wait_result = woken ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
    return 0;
}
