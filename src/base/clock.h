#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* For comparing with other processes and machines. */
static inline uint64_t clock_wall_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
}

/* For deadlines. */
static inline uint64_t clock_steady_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/* One step of polling since the steady time `start`: short at first, then up to 10 ms. */
static inline void clock_back_off(uint64_t start)
{
    uint64_t ns = (clock_steady_ns() - start) / 8;
    struct timespec pause = clock_timespec(ns < 10000000 ? ns : 10000000);

    nanosleep(&pause, NULL);
}
