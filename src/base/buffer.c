#include "base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"

void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (buffer->failed || size == SIZE_MAX ||
        (buffer->capacity - buffer->size <= size &&
         !array_grow(&buffer->data, &buffer->capacity, buffer->size, size + 1, 1))) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    void *room = buffer_extend(buffer, size);

    if (room && size)
        memcpy(room, data, size);
}

void buffer_append_span(struct buffer *buffer, struct span span)
{
    buffer_append(buffer, span.data, span.size);
}

void buffer_append_string(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_append_zeros(struct buffer *buffer, size_t size)
{
    void *room = buffer_extend(buffer, size);

    if (room)
        memset(room, 0, size);
}

void buffer_append_decimal(struct buffer *buffer, uint64_t value)
{
    char digits[20];
    size_t first = sizeof(digits);

    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    buffer_append(buffer, digits + first, sizeof(digits) - first);
}

void buffer_append_uleb(struct buffer *buffer, uint64_t value)
{
    do {
        uint8_t byte = (value & 0x7f) | (value > 0x7f ? 0x80 : 0);

        buffer_append(buffer, &byte, 1);
        value >>= 7;
    } while (value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    char small[1024];
    va_list arguments;
    char *room;
    int size;

    va_start(arguments, format);
    size = vsnprintf(small, sizeof(small), format, arguments);
    va_end(arguments);
    if (size < 0) {
        buffer->failed = true;
    } else if ((size_t)size < sizeof(small)) {
        buffer_append(buffer, small, size);
    } else if ((room = buffer_extend(buffer, size))) {
        va_start(arguments, format);
        vsnprintf(room, (size_t)size + 1, format, arguments);
        va_end(arguments);
    }
}

void buffer_align(struct buffer *buffer, size_t unit)
{
    buffer_append_zeros(buffer, align_up(buffer->size, unit) - buffer->size);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = 0;
    }
}

int buffer_status(const struct buffer *buffer)
{
    return buffer->failed ? -ENOMEM : 0;
}

struct span buffer_span(const struct buffer *buffer)
{
    return span_of(buffer_string(buffer), buffer->size);
}

const char *buffer_string(const struct buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
