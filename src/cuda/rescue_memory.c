#include "cuda/rescue_memory.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/read.h"
#include "devlib/layout.h"

#define AREA_ALIGNMENT 256

/* The driver's smallest allocation is 2 MiB, so areas are cut from these. */
struct memory {
    CUdevice device;
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    size_t size, used;
};

struct area {
    struct area *next;
    CUdevice device;
    struct extent extent;
    struct survey survey; /* Of this unit alone, with its description on the host. */
    struct instance *instance;
};

/* A child that is forked after the driver has started cannot use it, so never comes here. */
static ARRAY(struct memory) memories;
static struct area *_Atomic areas;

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

struct area_reading {
    struct context_scope scope; /* First, for the scope's own callbacks. */
    const struct area *area;
};

/* The survey supplies all but the counts. */
static int find_counts(const struct device *device, const char *symbol, struct extent *extent,
                       struct fault *fault)
{
    (void)symbol;
    (void)fault;
    *extent = ((struct area_reading *)device->context)->area->extent;
    return 0;
}

static int read_area(const struct context_scope *scope, const struct area *area)
{
    struct area_reading reading = {*scope, area};
    struct device device = context_scope_device(&reading.scope);

    device.find = find_counts;
    return instance_read(area->instance, &device);
}

static int share(struct context_scope *scope, struct area *area, size_t index, struct fault *fault)
{
    struct memory *memory = &memories.items[index];
    const struct supplied_unit *unit = area->survey.supplied.items;
    struct shared_counts shared = {
        .place = {.memory = index,
                  .memory_size = memory->size,
                  .offset = memory->used,
                  .size = area->extent.size},
        .unit = buffer_span(&unit->unit),
        .plan = buffer_span(&unit->plan),
    };
    struct device device = context_scope_device(scope);
    CUuuid uuid = {0};
    int error;

    area->extent.address = memory->address + memory->used;
    /* Even if this fails the supervisor may have heard of the place, so it is not used again. */
    memory->used += align_up(area->extent.size, AREA_ALIGNMENT);
    error = device.clear(&device, area->extent, fault);
    if (!error)
        error = read_area(scope, area);
    if (!error)
        error = cuda_check(cuda.cuDeviceGetUuid_v2(&uuid, area->device), "name its device", fault);
    if (!error)
        error =
            cuda_check(cuda.cuMemExportToShareableHandle(
                           &shared.fd, memory->handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
                       "share its counters", fault);
    if (error)
        return error;
    memcpy(shared.place.device, uuid.bytes, sizeof(uuid.bytes));
    error = instance_share(area->instance, &shared, fault);
    close(shared.fd);
    return error;
}

static struct area *find_area(CUdevice device, const struct supplied_unit *unit, size_t size)
{
    for (struct area *area = areas; area; area = area->next) {
        const struct supplied_unit *known = area->survey.supplied.items;

        if (area->device == device && area->extent.size == size &&
            span_equal(buffer_span(&known->unit), buffer_span(&unit->unit)) &&
            span_equal(buffer_span(&known->plan), buffer_span(&unit->plan)))
            return area;
    }
    return NULL;
}

/* Takes over the buffers of `unit`. The new area is the first of the list. */
static int add_area(struct context_scope *scope, const char *id, struct supplied_unit *unit,
                    size_t size, struct fault *fault)
{
    long index = find_room(scope->context->device, align_up(size, AREA_ALIGNMENT), fault);
    struct area *area;
    int error;

    if (index < 0)
        return (int)index;
    area = malloc(sizeof(*area));
    if (!area)
        return -ENOMEM;
    *area = (struct area){areas, scope->context->device, .extent.size = size};
    error = survey_supply(&area->survey, id, &unit->unit, &unit->plan);
    if (!error) {
        area->instance =
            instance_new(TRIPLE_NVPTX, buffer_string(&scope->module->name), &area->survey);
        error = area->instance ? share(scope, area, index, fault) : -ENOMEM;
    }
    if (error) {
        instance_free(area->instance);
        survey_free(&area->survey);
        free(area);
        return error;
    }
    areas = area;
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
    error = device_copy_symbol(device, GPUPROF_UNIT_PREFIX, id, &found, &unit->unit, fault);
    return error ? error
                 : device_copy_symbol(device, GPUPROF_PLAN_PREFIX, id, &found, &unit->plan, fault);
}

static int adopt_unit(struct context_scope *scope, size_t index, struct fault *fault)
{
    const struct survey *survey = &scope->module->survey;
    const char *id = set_string(&survey->units, index);
    struct device device = context_scope_device(scope);
    struct supplied_unit unit = {0};
    struct extent counts, base;
    struct area *area = NULL;
    uint64_t word;
    int error = find_symbol(&device, GPUPROF_COUNTS_PREFIX, id, &counts, fault);

    if (error) /* The unit may be another architecture's. */
        return error == -ENOENT ? 0 : error;
    error = find_symbol(&device, GPUPROF_BASE_PREFIX, id, &base, fault);
    if (error == -ENOENT || (!error && base.size != sizeof(word)))
        return fault_set(fault, ENOTSUP, "its counters were not tuned, so they cannot be moved");
    if (!error)
        error = describe(&device, survey, index, &unit, fault);
    if (!error && !(area = find_area(scope->context->device, &unit, counts.size))) {
        error = add_area(scope, id, &unit, counts.size, fault);
        area = areas;
    }
    buffer_free(&unit.unit);
    buffer_free(&unit.plan);
    /* If this context could not reach the area, its kernels would fault. */
    if (!error)
        error = device.copy(&device, &word, (struct extent){area->extent.address, 8}, fault);
    return error ? error : context_scope_write(scope, base, &area->extent.address, fault);
}

int rescue_memory_adopt(struct context_scope *scope, struct fault *fault)
{
    const struct survey *survey = &scope->module->survey;
    int error = 0;

    if (!cuda.cuDeviceGetUuid_v2)
        return fault_set(fault, ENOTSUP, "it needs a driver of CUDA 11.4 or later");
    if (survey_has_llvm_counters(survey))
        error = fault_set(fault, ENOTSUP, "it was not built with gpuprof-cc");
    for (size_t i = 0; i < survey->units.members.count; i++) {
        int failure = adopt_unit(scope, i, fault);

        error = error ? error : failure;
    }
    return error;
}

bool rescue_memory_exists(CUdevice device)
{
    struct area *area = areas;

    while (area && area->device != device)
        area = area->next;
    return area;
}

bool rescue_memory_read(struct context_scope *scope)
{
    bool all = true;

    for (struct area *area = areas; area; area = area->next)
        if (area->device == scope->context->device)
            all &= !read_area(scope, area);
    return all;
}
