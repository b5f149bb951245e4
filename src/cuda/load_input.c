#include "cuda/load_input.h"

#include <errno.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/memory.h"
#include "core/program.h"
#include "cuda/driver.h"
#include "image/elf.h"
#include "image/identify.h"

/* What the CUDA runtime registers, and passes on to the driver. */
struct fatbin_wrapper {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *linked_from; /* In version 2. */
};

#define WRAPPER_MAGIC 0x466243b1

static int identify(struct load_input *input, struct span bytes, struct fault *fault)
{
    if (!image_identify(bytes, &input->image))
        return fault_set(fault, ENOEXEC, "it is not a fat binary, a cubin or PTX");
    return 0;
}

static int open_file(struct load_input *input, struct fault *fault)
{
    int error = file_map(input->path, &input->mapped);
    struct span rest = input->mapped;

    if (error)
        return error;
    input->start = rest.data;
    input->is_fatbin = fatbin_matches(rest);
    return input->is_fatbin ? fatbin_open(&rest, &input->fatbin, fault)
                            : identify(input, rest, fault);
}

static struct span first_word(const void *memory)
{
    return span_of(memory, memory_readable(memory, 4) ? 4 : 0);
}

static int open_memory(struct load_input *input, const void *memory, struct fault *fault)
{
    struct span bytes = first_word(memory);
    int error = 0;

    input->start = memory;
    input->is_fatbin = fatbin_matches(bytes);
    if (input->is_fatbin)
        return fatbin_open_memory(memory, &input->fatbin, fault);
    if (span_is(bytes, ELFMAG))
        error = elf_measure(memory, &bytes, fault);
    else if (!memory_string(memory, LIMIT_IMAGE_SIZE, &bytes))
        error = fault_set(fault, EINVAL, "it runs into memory that cannot be read");
    return error ? error : identify(input, bytes, fault);
}

static bool read_wrapper(const void *memory, struct fatbin_wrapper *wrapper)
{
    return span_uint(first_word(memory), 0, 4) == WRAPPER_MAGIC &&
           memory_readable(memory, sizeof(*wrapper)) && memcpy(wrapper, memory, sizeof(*wrapper));
}

const void *load_input_unwrap(const void *memory)
{
    struct fatbin_wrapper wrapper;

    return read_wrapper(memory, &wrapper) ? wrapper.fatbin : memory;
}

int load_input_open(struct load_input *input, struct fault *fault)
{
    const void *memory = input->memory;
    struct fatbin_wrapper wrapper;

    if (input->path) {
        input->owner = input->path;
        buffer_append_string(&input->name, input->path);
        return open_file(input, fault);
    }
    if (read_wrapper(memory, &wrapper)) {
        memory = wrapper.fatbin;
        input->linked_from = wrapper.version == 2 ? wrapper.linked_from : NULL;
    }
    input->owner = program_file_at(memory);
    input->is_embedded = input->owner;
    if (!input->owner) {
        input->owner = program_file_at(input->caller);
        buffer_append_string(&input->name, "an image loaded by ");
    }
    if (!input->owner)
        input->owner = program_invocation_name;
    buffer_append_string(&input->name, input->owner);
    return open_memory(input, memory, fault);
}

void load_input_close(struct load_input *input)
{
    file_unmap(input->mapped);
    buffer_free(&input->name);
}

static int survey_entry(const struct fatbin_entry *entry, struct survey *survey,
                        struct fault *fault)
{
    struct buffer storage = {0};
    struct image image;
    int error = fatbin_extract(entry, &storage, &image, fault);

    if (!error)
        error = survey_add(survey, &image, fault);
    buffer_free(&storage);
    return error;
}

/* Large libraries have an entry for each of many architectures: look only at what will run. */
static int survey_runnable(struct fatbin fatbin, struct survey *survey, struct fault *fault)
{
    unsigned previous = 0, architecture;
    int count = 0, error = cuda_check(cuda.cuDeviceGetCount(&count), "count the devices", fault);

    for (int device = 0; !error && device < count; device++) {
        struct fatbin_entry entry;
        int found;

        error = cuda_device_architecture(device, &architecture, fault);
        if (error || architecture == previous)
            continue;
        previous = architecture;
        found = fatbin_best(fatbin, IMAGE_ELF, architecture, &entry, fault);
        if (!found)
            found = fatbin_best(fatbin, IMAGE_PTX, architecture, &entry, fault);
        error = found > 0 ? survey_entry(&entry, survey, fault) : found;
    }
    return error;
}

int load_input_survey(const struct load_input *input, struct survey *survey, struct fault *fault)
{
    struct fatbin rest = input->fatbin;
    struct fatbin_entry entry;
    int error;

    if (!input->is_fatbin)
        return survey_add(survey, &input->image, fault);
    error = survey_runnable(rest, survey, fault);
    /* The driver may choose otherwise (CUDA_FORCE_PTX_JIT), and each entry has its own units. */
    while (!error && survey->units.members.count &&
           fatbin_next(&rest, &entry, &(struct fault){0}) > 0)
        if (survey_entry(&entry, survey, &(struct fault){0}) == -ENOMEM)
            error = -ENOMEM;
    return error;
}
