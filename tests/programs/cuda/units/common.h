// Each unit has its own copy of these, under the same names.
#pragma once

template <int Limit> __device__ __attribute__((noinline)) int clamp(int value)
{
    return value > Limit ? Limit : value;
}

__device__ int across(int value);
void run_second(int *result);
