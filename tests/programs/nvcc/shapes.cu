// What an optimiser changes, and what a compiler adds. 32 threads run each kernel once.
// "runs N" is a line's count, and T/F how often each of its conditions was true and false.
// A line that says neither has no branch.
#include <cstdio>
#include <new>

__device__ int never_called(int x)
{
    return x * 7 + 1; // runs 0
}

__global__ void never_launched(int *p)
{
    p[threadIdx.x] = 2; // runs 0
}

__device__ int clamp(int v)
{
    if (v < 0)         // runs 32, 0/32
        return -v * 3; // runs 0
    if (!(v < 30))     // runs 32, 2/30
        return v / 2;  // runs 2
    return v;          // runs 30
}

__global__ void selects(int *p, int mode)
{
    int v = clamp(threadIdx.x); // runs 32

    if (v > 100) {     // runs 32, 0/32
        v = v * v + 5; // runs 0
    }
    v += v < 4 ? mode : 3;            // runs 32, 4/28
    if (v > 7 && v % 2 == 0)          // runs 32, 27/5 15/12
        v++;                          // runs 15
    if (threadIdx.x < 3 || v == 1000) // runs 32, 3/29 0/29
        v--;                          // runs 3
    switch (threadIdx.x % 4 * mode) { // runs 32
    case 0:                           // runs 8, 8/24
        v += 3;                       // runs 8
        break;
    case 1:        // runs 0, 0/32
        v ^= 0x55; // runs 0
        break;
    default:    // runs 24, 24/8
        v *= 9; // runs 24
    }
    p[threadIdx.x] = v; // runs 32
}

__global__ void loops(int *p, int ten)
{
    int x = p[threadIdx.x];

#pragma unroll
    for (int i = 0; i < 64; i++)  // runs 2080, 2048/32
        x = x * ten + 1;          // runs 2048
    for (int i = 0; i < ten; i++) // runs 352, 320/32
        x = x * x + i;            // runs 320
    do {
        x += ten--; // runs 224
    } while (ten > 3); // runs 224, 192/32
    while (true) {
        if (--ten < 0) // runs 128, 32/96
            break;
    }
    p[threadIdx.x] = x; // runs 32
}

struct Add {
    __device__ __forceinline__ int operator()(int a, int b) const
    {
        return a + b; // runs 128
    }
};

template <class F> __device__ __forceinline__ void twice(F f)
{
    f(0); // runs 32
    f(1); // runs 32
}

struct Flagged {
    int *p;

    __device__ void set(int flag)
    {
        if (flag)     // runs 32, 0/32
            p[0] = 3; // runs 0
    }
};

template <class F> __global__ void lambdas(int *p, int flag, F add)
{
    int sum = 0;
    auto called = [=](int i) {
        p[i] = 0;     // runs 32
        if (flag)     // runs 32, 0/32
            p[i] = 1; // runs 0
    };
    auto uncalled = [=](int i) { // runs 32
        p[i] = 2;                // runs 0
    };

    called(threadIdx.x);               // runs 32
    if (flag)                          // runs 32, 0/32
        uncalled(0);                   // runs 0
    twice([&](int i) {                 // runs 64
        sum = add(sum, i) + add(i, 1); // runs 64
    });
    Flagged{p}.set(flag);
    p[threadIdx.x] = sum; // runs 32
}

struct Big {
    int words[40];
};

struct First {
    int x;
};

struct Second {
    int y;
};

struct Both : First, Second {
};

__global__ void no_conditions(int *p)
{
    Big zeros = {}, copy; // runs 32
    Both *both = reinterpret_cast<Both *>(p + 32);

    zeros.words[threadIdx.x] = 4;
    copy = zeros;                                                     // runs 32
    Second *second = both;                                            // runs 32
    new (p + threadIdx.x) First{copy.words[threadIdx.x] + second->y}; // runs 32
}

// The host calls it three times more, with a negative number.
__host__ __device__ int both_sides(int x)
{
    if (x < 0)        // runs 32, 0/32
        return x * x; // runs 0
    return x + 1;     // runs 32
}

__global__ void shared_with_host(int *p)
{
    p[threadIdx.x] = both_sides(threadIdx.x);
}

static void print(const int *on_device)
{
    int values[32];
    unsigned digest = 0;

    cudaError_t error = cudaMemcpy(values, on_device, sizeof(values), cudaMemcpyDeviceToHost);
    for (int value : values)
        digest = digest * 31 + value;
    std::printf("%d %08x\n", error, digest);
}

int main(int count, char **)
{
    int *p, sum = 0;

    cudaMalloc(&p, 64 * sizeof(int));
    cudaMemset(p, 0, 64 * sizeof(int));
    selects<<<1, 32>>>(p, 2);
    print(p);
    loops<<<1, 32>>>(p, 10);
    print(p);
    lambdas<<<1, 32>>>(p, 0, Add());
    print(p);
    no_conditions<<<1, 32>>>(p);
    print(p);
    shared_with_host<<<1, 32>>>(p);
    print(p);
    for (int i = 0; i < 3; i++)
        sum += both_sides(-count);
    return sum - 3;
}
