/* Bounded, read-only byte ranges. Every parser reads untrusted input through these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *data;
    size_t size;
};

/* For printf: "%.*s", SPAN_FORMAT(span). */
#define SPAN_FORMAT(span) (int)(span).size, (const char *)(span).data

static inline struct span span_of(const void *data, size_t size)
{
    return (struct span){data, size};
}

static inline struct span span_of_string(const char *text)
{
    return span_of(text, strlen(text));
}

/* What comes before the first NUL: all of it, if there is none. */
static inline struct span span_until_nul(struct span whole)
{
    return span_of(whole.data, whole.size ? strnlen((const char *)whole.data, whole.size) : 0);
}

/* False, leaving `part` alone, if the range does not lie inside `whole`. */
static inline bool span_slice(struct span whole, uint64_t offset, uint64_t size, struct span *part)
{
    if (offset > whole.size || size > whole.size - offset)
        return false;
    *part = span_of(offset ? whole.data + offset : whole.data, size);
    return true;
}

/* What follows the first `count` bytes: empty if there are fewer. */
static inline struct span span_skip(struct span whole, uint64_t count)
{
    struct span rest = {0};

    span_slice(whole, count, whole.size - count, &rest);
    return rest;
}

/* Moves the first `size` bytes of `rest` to `part`. False if there are fewer. */
static inline bool span_take(struct span *rest, uint64_t size, struct span *part)
{
    if (!span_slice(*rest, 0, size, part))
        return false;
    *rest = span_skip(*rest, size);
    return true;
}

/* Copies from any alignment. False if the range does not lie inside `whole`. */
static inline bool span_read(struct span whole, uint64_t offset, void *to, size_t size)
{
    struct span part;

    if (!span_slice(whole, offset, size, &part))
        return false;
    if (size)
        memcpy(to, part.data, size);
    return true;
}

/* A little-endian integer of up to 8 bytes, or 0 if it does not lie inside `whole`. */
static inline uint64_t span_uint(struct span whole, uint64_t offset, size_t size)
{
    uint64_t value = 0;

    span_read(whole, offset, &value, size);
    return value;
}

static inline bool span_take_uleb(struct span *rest, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < rest->size && i < 10; i++) {
        *value |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
        if (!(rest->data[i] & 0x80)) {
            *rest = span_skip(*rest, i + 1);
            return true;
        }
    }
    return false;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of_string(text));
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t size = strlen(prefix);

    return span.size >= size && span_is(span_of(span.data, size), prefix);
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);

    return span.size >= size && span_is(span_skip(span, span.size - size), suffix);
}

static inline bool span_contains(struct span span, const char *text)
{
    return span.size && memmem(span.data, span.size, text, strlen(text));
}

/* `unit` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) & ~(unit - 1);
}
