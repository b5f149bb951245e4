// What the benchmark programs share. Each checks its result, and fails if it is wrong.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "failed: %s (%s)\n", what, cudaGetErrorName(cudaGetLastError()));
        std::exit(1);
    }
}

template <class T> T *to_device(const std::vector<T> &values)
{
    T *memory;

    require(cudaMalloc(&memory, values.size() * sizeof(T)) == cudaSuccess, "allocation");
    cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return memory;
}

template <class T> T from_device(const T *memory)
{
    T value;

    require(cudaMemcpy(&value, memory, sizeof(T), cudaMemcpyDeviceToHost) == cudaSuccess, "kernel");
    return value;
}
