#include "base/pin.h"

#include "base/clock.h"

/* The other bits count the pins. */
#define CLOSED (1U << 31)

bool pin_acquire(struct pins *pins)
{
    unsigned state = pins->state;

    while (!(state & CLOSED))
        if (atomic_compare_exchange_weak(&pins->state, &state, state + 1))
            return true;
    return false;
}

void pin_release(struct pins *pins)
{
    pins->state--;
}

bool pin_close(struct pins *pins, uint64_t deadline)
{
    uint64_t start = clock_steady_ns();

    if (atomic_fetch_or(&pins->state, CLOSED) & CLOSED)
        return false;
    while (pins->state != (CLOSED | 1)) {
        if (clock_steady_ns() >= deadline) {
            pin_reopen(pins);
            return false;
        }
        clock_back_off(start);
    }
    pin_release(pins);
    return true;
}

void pin_reopen(struct pins *pins)
{
    pins->state &= ~CLOSED;
}

bool pin_close_now(struct pins *pins)
{
    return !atomic_fetch_or(&pins->state, CLOSED);
}

bool pin_is_closed(const struct pins *pins)
{
    return pins->state & CLOSED;
}

bool pin_is_idle(const struct pins *pins)
{
    return !pins->state;
}
