#include "cuda/slots.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/snapshot.h"
#include "devlib/layout.h"

#define SLOT_ALIGNMENT 256

/* The driver's smallest allocation is 2 MiB, so slots are cut from these. */
struct memory {
    CUdevice device;
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    size_t size, used;
};

struct slot {
    struct slot *next;
    CUdevice device;
    struct extent extent;
    struct survey survey; /* Of this unit alone, with its description on the host. */
    struct instance *instance;
};

/* A child that is forked after the driver has started cannot use it, so never comes here. */
static ARRAY(struct memory) memories;
static struct slot *_Atomic slots;

static CUresult map_memory(struct memory *memory, CUmemLocation location)
{
    CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUresult result = cuda.cuMemAddressReserve(&memory->address, memory->size, 0, 0, 0);

    if (result)
        return result;
    result = cuda.cuMemMap(memory->address, memory->size, 0, memory->handle, 0);
    if (!result && (result = cuda.cuMemSetAccess(memory->address, memory->size, &access, 1)))
        cuda.cuMemUnmap(memory->address, memory->size);
    if (result)
        cuda.cuMemAddressFree(memory->address, memory->size);
    return result;
}

/* The index of a memory with room for `size` more, or a negative errno. */
static long find_room(CUdevice device, size_t size, struct fault *fault)
{
    CUmemAllocationProp kind = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
    };
    struct memory memory = {.device = device};
    size_t unit = 1;
    CUresult result;

    for (size_t i = 0; i < memories.count; i++)
        if (memories.items[i].device == device &&
            memories.items[i].size - memories.items[i].used >= size)
            return (long)i;
    if (!array_reserve(&memories, 1))
        return -ENOMEM;
    result = cuda.cuMemGetAllocationGranularity(&unit, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    memory.size = (size + unit - 1) / unit * unit;
    if (!result)
        result = cuda.cuMemCreate(&memory.handle, memory.size, &kind, 0);
    if (!result && (result = map_memory(&memory, kind.location)))
        cuda.cuMemRelease(memory.handle);
    if (result)
        return cuda_check(result, "allocate memory that can be shared", fault);
    memories.items[memories.count] = memory;
    return (long)memories.count++;
}

struct slot_reading {
    struct visit visit; /* First, for the visit's own callbacks. */
    const struct slot *slot;
};

/* The survey supplies all but the counts. */
static int find_counts(const struct device *device, const char *symbol, struct extent *extent,
                       struct fault *fault)
{
    (void)symbol;
    (void)fault;
    *extent = ((struct slot_reading *)device->context)->slot->extent;
    return 0;
}

static int read_slot(const struct visit *visit, const struct slot *slot)
{
    struct slot_reading reading = {*visit, slot};
    struct device device = visit_device(&reading.visit);

    device.find = find_counts;
    return core_read(slot->instance, &device);
}

static int share(struct visit *visit, struct slot *slot, size_t index, struct fault *fault)
{
    struct memory *memory = &memories.items[index];
    const struct supplied_unit *unit = slot->survey.supplied.items;
    struct shared_counts shared = {
        .place = {.memory = index,
                  .memory_size = memory->size,
                  .offset = memory->used,
                  .size = slot->extent.size},
        .unit = buffer_span(&unit->unit),
        .plan = buffer_span(&unit->plan),
    };
    struct device device = visit_device(visit);
    CUuuid uuid = {0};
    int error;

    slot->extent.address = memory->address + memory->used;
    /* Even if this fails the supervisor may have heard of the place, so it is not used again. */
    memory->used += align_up(slot->extent.size, SLOT_ALIGNMENT);
    error = device.clear(&device, slot->extent, fault);
    if (!error)
        error = read_slot(visit, slot);
    if (!error)
        error = cuda_check(cuda.cuDeviceGetUuid_v2(&uuid, slot->device), "name its device", fault);
    if (!error)
        error =
            cuda_check(cuda.cuMemExportToShareableHandle(
                           &shared.fd, memory->handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
                       "share its counters", fault);
    if (error)
        return error;
    memcpy(shared.place.device, uuid.bytes, sizeof(uuid.bytes));
    error = core_share(slot->instance, &shared, fault);
    close(shared.fd);
    return error;
}

static struct slot *find_slot(CUdevice device, const struct supplied_unit *unit, size_t size)
{
    for (struct slot *slot = slots; slot; slot = slot->next) {
        const struct supplied_unit *known = slot->survey.supplied.items;

        if (slot->device == device && slot->extent.size == size &&
            span_equal(buffer_span(&known->unit), buffer_span(&unit->unit)) &&
            span_equal(buffer_span(&known->plan), buffer_span(&unit->plan)))
            return slot;
    }
    return NULL;
}

/* Takes over the buffers of `unit`. The new slot is the first of the list. */
static int add_slot(struct visit *visit, const char *id, struct supplied_unit *unit, size_t size,
                    struct fault *fault)
{
    long index = find_room(visit->context->device, align_up(size, SLOT_ALIGNMENT), fault);
    struct slot *slot;
    int error;

    if (index < 0)
        return (int)index;
    slot = malloc(sizeof(*slot));
    if (!slot)
        return -ENOMEM;
    *slot = (struct slot){slots, visit->context->device, .extent.size = size};
    error = survey_supply(&slot->survey, id, &unit->unit, &unit->plan);
    if (!error) {
        slot->instance =
            core_instance_new(TRIPLE_NVPTX, buffer_string(&visit->module->name), &slot->survey);
        error = slot->instance ? share(visit, slot, index, fault) : -ENOMEM;
    }
    if (error) {
        core_instance_free(slot->instance);
        survey_free(&slot->survey);
        free(slot);
        return error;
    }
    slots = slot;
    return 0;
}

static int find_symbol(const struct device *device, const char *prefix, const char *id,
                       struct extent *found, struct fault *fault)
{
    struct buffer name = {0};
    int error;

    buffer_printf(&name, "%s%s", prefix, id);
    error = name.failed ? -ENOMEM : device->find(device, buffer_string(&name), found, fault);
    buffer_free(&name);
    return error;
}

static int describe(const struct device *device, const struct survey *survey, size_t index,
                    struct supplied_unit *unit, struct fault *fault)
{
    const char *id = set_string(&survey->units, index);
    struct extent found;
    int error;

    if (index < survey->supplied.count) {
        buffer_append_span(&unit->unit, buffer_span(&survey->supplied.items[index].unit));
        buffer_append_span(&unit->plan, buffer_span(&survey->supplied.items[index].plan));
        return unit->unit.failed || unit->plan.failed ? -ENOMEM : 0;
    }
    error = snapshot_copy_symbol(device, GPUPROF_UNIT_PREFIX, id, &found, &unit->unit, fault);
    return error
               ? error
               : snapshot_copy_symbol(device, GPUPROF_PLAN_PREFIX, id, &found, &unit->plan, fault);
}

static int adopt_unit(struct visit *visit, size_t index, struct fault *fault)
{
    const struct survey *survey = &visit->module->survey;
    const char *id = set_string(&survey->units, index);
    struct device device = visit_device(visit);
    struct supplied_unit unit = {0};
    struct extent counts, base;
    struct slot *slot = NULL;
    uint64_t word;
    int error = find_symbol(&device, GPUPROF_COUNTS_PREFIX, id, &counts, fault);

    if (error) /* The unit may be another architecture's. */
        return error == -ENOENT ? 0 : error;
    error = find_symbol(&device, GPUPROF_BASE_PREFIX, id, &base, fault);
    if (error == -ENOENT || (!error && base.size != sizeof(word)))
        return fault_set(fault, ENOTSUP, "its counters were not tuned, so they cannot be moved");
    if (!error)
        error = describe(&device, survey, index, &unit, fault);
    if (!error && !(slot = find_slot(visit->context->device, &unit, counts.size))) {
        error = add_slot(visit, id, &unit, counts.size, fault);
        slot = slots;
    }
    buffer_free(&unit.unit);
    buffer_free(&unit.plan);
    /* If this context could not reach the slot, its kernels would fault. */
    if (!error)
        error = device.copy(&device, &word, (struct extent){slot->extent.address, 8}, fault);
    return error ? error : visit_write(visit, base, &slot->extent.address, fault);
}

int slots_adopt(struct visit *visit, struct fault *fault)
{
    const struct survey *survey = &visit->module->survey;
    int error = 0;

    if (!cuda.cuDeviceGetUuid_v2)
        return fault_set(fault, ENOTSUP, "it needs a driver of CUDA 11.4 or later");
    if (survey_has_llvm_counters(survey))
        error = fault_set(fault, ENOTSUP, "it was not built with gpuprof-cc");
    for (size_t i = 0; i < survey->units.members.count; i++) {
        int failure = adopt_unit(visit, i, fault);

        error = error ? error : failure;
    }
    return error;
}

bool slots_exist(CUdevice device)
{
    struct slot *slot = slots;

    while (slot && slot->device != device)
        slot = slot->next;
    return slot;
}

bool slots_read(struct visit *visit)
{
    bool all = true;

    for (struct slot *slot = slots; slot; slot = slot->next)
        if (slot->device == visit->context->device)
            all &= !read_slot(visit, slot);
    return all;
}
