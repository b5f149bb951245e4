/*
 * Growable bytes or text. A zeroed buffer is empty. Running out of memory is sticky: append
 * freely, then ask buffer_status() once. The contents are always followed by a NUL.
 */
#pragma once

#include "base/span.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

/* Adds `size` uninitialised bytes and returns them, or NULL. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_append_span(struct buffer *buffer, struct span span);
void buffer_append_string(struct buffer *buffer, const char *text);
void buffer_append_zeros(struct buffer *buffer, size_t size);
void buffer_append_decimal(struct buffer *buffer, uint64_t value);
void buffer_append_uleb(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends zeros up to a multiple of `unit`, a power of two. */
void buffer_align(struct buffer *buffer, size_t unit);
void buffer_truncate(struct buffer *buffer, size_t size);

/* 0, or -ENOMEM if any append was lost. */
int buffer_status(const struct buffer *buffer);
struct span buffer_span(const struct buffer *buffer);
const char *buffer_string(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);
