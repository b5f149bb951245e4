#include "core/device.h"

#include <errno.h>
#include <inttypes.h>

#include "base/limits.h"

int device_copy(const struct device *device, struct extent from, struct buffer *bytes,
                struct fault *fault)
{
    void *room;

    buffer_truncate(bytes, 0);
    if (!from.size)
        return 0;
    if (from.size > LIMIT_IMAGE_SIZE)
        return fault_set(fault, EFBIG,
                         "a profile section claims %" PRIu64 " bytes, past the limit of %" PRIu64
                         " MiB",
                         from.size, LIMIT_IMAGE_SIZE / MIB);
    room = buffer_extend(bytes, from.size);
    return room ? device->copy(device, room, from, fault) : -ENOMEM;
}

int device_copy_symbol(const struct device *device, const char *prefix, const char *suffix,
                       struct extent *found, struct buffer *bytes, struct fault *fault)
{
    struct buffer name = {0};
    int error;

    buffer_truncate(bytes, 0);
    buffer_append_string(&name, prefix);
    buffer_append_string(&name, suffix);
    error = buffer_status(&name);
    if (!error)
        error = device->find ? device->find(device, buffer_string(&name), found, fault) : -ENOENT;
    buffer_free(&name);
    return error ? error : device_copy(device, *found, bytes, fault);
}
