// Compiled for the host, and with -DDEVICE as if for a device. A comment with two numbers gives the
// line's count on each, or "-" where it has none.
#pragma once

#define CLAMP(x) ((x) > 50 ? 50 : (x))

inline int differs(int x, bool host = false)
{
    int y = CLAMP(x); // 3 100
#ifdef DEVICE
    y += 1;                 // - 100
    if (x >= 90 && x != 95) // - 100
        return -1;          // - 9
#else
    y += 2;        // 3 -
    if (x == 0)    // 3 -
        return -2; // 1 -
#endif
    y *= 2;                  // 2 91
    if (x == 1 || x == 1000) // 2 91
        y = 0;               // 1 1
    if (host || x == 70)     // 2 91
        y = 1;               // 1 1
    return y;                // 2 91
}

template <class T> T same(T x)
{
    if (x < 3)    // 3 100
        return 0; // 3 3
    return x;     // 0 97
}

inline int device_only(int x)
{
    return x + 1; // 0 100
}

inline int unused(int x)
{
    return x - 1; // 0 0
}
