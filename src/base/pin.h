/*
 * Keeping an object alive while a thread uses it with no lock held. A user pins the object. Whoever
 * is to destroy it closes it first, which refuses new pins and waits for the others to be released.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define PIN_NO_DEADLINE UINT64_MAX

/* A zeroed one is open and has no pins. */
struct pins {
    atomic_uint state;
};

/* False if it is closed. The caller must know that the object still exists, as by a list's lock. */
bool pin_acquire(struct pins *pins);
void pin_release(struct pins *pins);

/*
 * Trades the caller's pin for sole use. False, leaving the caller its pin, if another thread has
 * closed it, or if other pins are still held at the steady time `deadline`.
 */
bool pin_close(struct pins *pins, uint64_t deadline);
void pin_reopen(struct pins *pins);

/* Refuses new pins without waiting. True if it was open and had none, so that it can be freed. */
bool pin_close_now(struct pins *pins);

/* Whoever holds a pin of a closed object should release it soon. */
bool pin_is_closed(const struct pins *pins);
/* Open, and with no pins. */
bool pin_is_idle(const struct pins *pins);
