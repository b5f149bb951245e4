/*
 * Host memory is mapped by ROCr at the address that the GPU uses. Device memory and pinned user
 * memory lie elsewhere, and only they need translating.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include "base/array.h"
#include "base/span.h"
#include "tests/drivers/kfd/kfd.h"

#define PAGE 4096

enum placement {
    UNUSED,
    HOST,
    PINNED,
    DEVICE,
};

struct allocation {
    enum placement placement;
    uint64_t address, size, file_offset;
    uint8_t *bytes; /* Unless it is host memory. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct allocation) allocations; /* A handle is a position plus one. */
static uint64_t next_offset = DOORBELL_OFFSET + DOORBELL_SIZE;
static atomic_uint generation; /* Changes with `allocations`. */

static size_t unused_position(void)
{
    for (size_t i = 0; i < allocations.count; i++)
        if (allocations.items[i].placement == UNUSED)
            return i;
    if (!array_push(&allocations, (struct allocation){0}))
        die("out of memory");
    return allocations.count - 1;
}

int memory_allocate_ioctl(struct kfd_ioctl_alloc_memory_of_gpu_args *arguments)
{
    struct allocation new = {HOST, arguments->va_addr, arguments->size, 0, NULL};
    size_t position;

    if (arguments->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
        new.placement = PINNED;
        new.bytes = (uint8_t *)arguments->mmap_offset;
    } else if (arguments->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) {
        new.placement = DEVICE;
        new.bytes = mmap(NULL, new.size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (new.bytes == MAP_FAILED)
            return -ENOMEM;
    }
    pthread_mutex_lock(&lock);
    if (new.placement != PINNED) {
        arguments->mmap_offset = new.file_offset = next_offset;
        next_offset += align_up(new.size, PAGE);
    }
    position = unused_position();
    allocations.items[position] = new;
    arguments->handle = position + 1;
    generation++;
    pthread_mutex_unlock(&lock);
    return 0;
}

int memory_free_ioctl(const struct kfd_ioctl_free_memory_of_gpu_args *arguments)
{
    struct allocation old = {0};

    pthread_mutex_lock(&lock);
    if (arguments->handle - 1 < allocations.count) {
        old = allocations.items[arguments->handle - 1];
        allocations.items[arguments->handle - 1] = (struct allocation){0};
        generation++;
    }
    pthread_mutex_unlock(&lock);
    if (old.placement == DEVICE)
        munmap(old.bytes, old.size);
    if (old.placement == HOST)
        fallocate(driver_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)old.file_offset,
                  (off_t)old.size);
    return old.placement == UNUSED ? -EINVAL : 0;
}

static bool holds(const struct allocation *allocation, uint64_t address)
{
    return address - allocation->address < allocation->size;
}

static struct allocation find(uint64_t address)
{
    struct allocation found = {0};

    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < allocations.count && !found.size; i++)
        if (holds(&allocations.items[i], address))
            found = allocations.items[i];
    pthread_mutex_unlock(&lock);
    return found;
}

void *memory_at(uint64_t address)
{
    static _Thread_local struct remembered {
        struct allocation allocation;
        unsigned generation;
    } recent[16];
    struct remembered *entry = &recent[address / PAGE % COUNT_OF(recent)];

    if (entry->generation != generation || !holds(&entry->allocation, address)) {
        entry->generation = generation;
        entry->allocation = find(address);
    }
    if (!entry->allocation.bytes)
        return (void *)address;
    return entry->allocation.bytes + (address - entry->allocation.address);
}
