#pragma once

#include "../runtime.h"

template <class T> __device__ __attribute__((noinline)) T same(T x)
{
    asm volatile("");
    return x;
}

/* The host registers this kernel, but the device's compile never sees it used. */
template <class T> __global__ void absent(T *)
{
}

void launch_left(int *results);
void launch_right(int *results);
