// For --instrument on a -G build, to which nvcc adds code under the lines of other statements.
// 32 threads run the kernel, and the comments are as in shapes.cu. A line that "never runs" may
// have no code.
#define ONCE(statement)                                                                            \
    do {                                                                                           \
        statement;                                                                                 \
    } while (0)

struct Guard {
    int *p;

    __device__ ~Guard()
    {
        p[0] = 1;
    }
};

struct InlinedGuard {
    int *p;

    __device__ __forceinline__ ~InlinedGuard()
    {
        p[0] = 2;
    }
};

struct Item {
    int value;

    __device__ Item() : value(3)
    {
    }
};

struct Defaulted {
    int value;

    __device__ Defaulted(int given = 3) : value(given)
    {
    }
};

struct Big {
    int values[100];
};

template <class Kept> __device__ void after_if(int *p, int never)
{
    Kept kept{p};

    if (never) {  // runs 64, 0/64
        p[1] = 1; // runs 0
    }
}

__device__ void after_loop(int *p, int never)
{
    Guard guard{p};

    while (never--) { // runs 32, 0/32
        p[1] = 2;     // runs 0
    }
}

template <bool ON, class Kept> __device__ __forceinline__ void constant(int *p, int always)
{
    Kept kept{p};

    if (always) { // runs 64, 64/0
        if (!ON) {
            p[2] = 1; // runs 64
        } else {
            p[2] = 2; // never runs
        }
    } else {
        p[2] = 3; // runs 0
    }
    if (always) { // runs 64, 64/0
        if (ON)
            p[3] = 1; // never runs
    }
    if (ON) {
        p[4] = 1; // never runs
    }
}

template <class Kept> __device__ void inline_constant(int *p, int always)
{
    constant<false, Kept>(p, always);
}

struct Member {
    int *p;

    template <bool ON> __device__ __forceinline__ void set(int never)
    {
        if (never)  // runs 32, 0/32
            return; // runs 0
        p[5] = 1;   // runs 32
        if (ON) {
            p[5] = 2; // never runs
        }
    }
};

template <bool CALLS, class Function> __device__ __forceinline__ void maybe_call(Function function)
{
    if constexpr (CALLS)
        function(6);
}

__device__ void lambdas(int *p, int never)
{
    maybe_call<false>([=](int i) {
        int at = i + never; // never runs
        p[at] = 1;          // never runs
    });
    maybe_call<true>([=](int i) __attribute__((always_inline)) {
        int at = i + never; // runs 32
        p[at] = 2;          // runs 32
    });
}

__device__ void arrays(Big *big, int never)
{
    Big copy = big[0];  // runs 32
    int zeros[64] = {}; // runs 32
    Item items[5];      // runs 32
    Defaulted more[5];  // runs 32

    ONCE(copy.values[never] = zeros[never] + items[more[0].value].value); // runs 32
    if (never)                                                            // runs 32, 0/32
        big[1] = copy;                                                    // runs 0
    while (true)
        if (++never == 3) // runs 96, 32/64
            break;        // runs 32
}

__global__ void kernel(int *p, Big *big, int never)
{
    after_if<Guard>(p, never);
    after_if<InlinedGuard>(p, never);
    after_loop(p, never);
    inline_constant<Guard>(p, !never);
    inline_constant<InlinedGuard>(p, !never);
    Member{p}.set<false>(never);
    lambdas(p, never);
    arrays(big, never);
}

int main()
{
    int *p;
    Big *big;

    cudaMalloc(&p, 8 * sizeof(*p));
    cudaMalloc(&big, 2 * sizeof(*big));
    kernel<<<1, 32>>>(p, big, 0);
    return cudaDeviceSynchronize();
}
