// C++ that must still compile, and mean the same, once it has counters. 8 threads run the kernels.
// The comments are as in shapes.cu.
#include <cassert>
#include <cstdio>

#define CHECKED(statement)                                                                         \
    do {                                                                                           \
        statement;                                                                                 \
    } while (0)

template <bool Value> struct Flag {
    static constexpr bool value = Value;
};

__host__ __device__ constexpr int fibonacci(int n)
{
    if (n < 2)                                  // runs 24, 16/8
        return n;                               // runs 16
    return fibonacci(n - 1) + fibonacci(n - 2); // runs 8
}

static_assert(fibonacci(10) == 55, "it is still a constant");

// Both operands are evaluated, and the result is no bool.
struct Lanes {
    unsigned bits;

    __device__ Lanes operator&&(const Lanes &other) const
    {
        return {bits & other.bits}; // runs 8
    }
    __device__ explicit operator bool() const
    {
        return bits; // runs 8
    }
};

template <class T, int Size = (1 < 2) ? 3 : 4> struct Box {
    T items[Size];
    unsigned narrow : 3;

    __device__ Box(T first) : items{first, T(1), T(2)}, narrow(1)
    {
        items[2] += first; // runs 8
    }
    __device__ T &operator[](int i);
    __device__ ~Box()
    {
        narrow = 0; // runs 8
    }
};

template <class T, int Size> __device__ auto Box<T, Size>::operator[](int i) -> T &
{
    return items[i]; // runs 8
}

template <class... Bases> struct Initialised : Bases... {
    bool outer;
    int chosen, made;

    __device__ constexpr Initialised(int t) noexcept
        : Bases{}...,            // runs 8
          outer(t < 1 || t > 5), // runs 8, 1/7 2/5
          chosen{t < 3 ? 4 : 5}, // runs 8, 3/5
          made([=] {
              return t + 1; // runs 8
          }())
    {
    }
};

template <class... Flags> __device__ bool all(Flags &&...flags)
{
    return (true && ... && flags); // runs 8
}

template <class T> __device__ int kind_of(T &&value)
{
    T &&same = static_cast<T &&>(value); // runs 16

    // clang-format off
    if constexpr (sizeof(T) == 8 && Flag<sizeof(T) == 8 || false>::value)
        // clang-format on
        return int(same) + 8; // runs 8
    else
        return int(same); // runs 8
}

__device__ int overloaded(int)
{
    return 1; // runs 8
}

__device__ int overloaded(const int *)
{
    return 2; // runs 0
}

__global__ void expressions(int *p, int two)
{
    constexpr int size = fibonacci(4) > 2 && Flag<true>::value ? 3 : 1;
    const int known = size > 2 ? 5 : 6; // runs 8
    int t = threadIdx.x, array[known] = {}, sum = fibonacci(two);
    const char *text = R"(if (a && b) { ")";
    Box<int> box(t);
    Lanes lanes = Lanes{0} && Lanes{unsigned(++sum)}; // runs 8
    int *pointer = t < 2 ? 0 : array;                 // runs 8, 2/6

    (t < 5 ? array[0] : array[1]) = 4;     // runs 8, 5/3
    sum += box.narrow && pointer;          // runs 8, 8/0 6/2
    sum += !(t < 1 || t > 6) + text[0];    // runs 8, 1/7 1/6
    sum += t < 3 ?                         // runs 8, 3/5
               box[2]                      // runs 3
                 : t < 4 ? box[1] + 100000 // runs 5, 1/4
                         : box[0];         // runs 4
    if (t > 1 &&                           // runs 8, 6/2
        /* a line of its own */ t < 4)     // runs 6, 2/4
        sum += 7;                          // runs 2
    if (lanes)                             // runs 8, 0/8
        sum = 0;                           // runs 0
    sum += Initialised<Flag<true>, Flag<false>>(t).chosen;
    assert(t < 8); // runs 8
    sum += ({
        int inner = 0;
        if (t == 3)    // runs 8, 1/7
            inner = 9; // runs 1
        inner;
    });
    p[t] = sum + all(t, two) + kind_of(1.0) + kind_of(t) + overloaded(t) + array[0];
}

__global__ void statements(int *p, int two)
{
    int t = threadIdx.x, sum = 0, steps[3] = {1, 2, 3};

    if (int half = t / 2; half == 1) // runs 8, 2/6
        sum = half;                  // runs 2
    else if (int odd = t % 2)        // runs 6, 3/3
        CHECKED(sum = odd);          // runs 3
    else
        sum = 5;                   // runs 3
    for (auto &&step : steps) {    // runs 23, 23/7
        if (t == 0 && step == two) // runs 23, 2/21 1/1
            break;                 // runs 1
        sum += step;               // runs 22
    }
    for (int i = 0;   // runs 8
         i < t;       // runs 36, 28/8
         i++)         // runs 28
        if (i % 2)    // runs 28, 12/16
            continue; // runs 12
        else
            sum++; // runs 16
    switch (t) {   // runs 8, 5/3
        int unset;
    case 0:        // runs 1, 1/7
        unset = 2; // runs 1
        sum += unset;
        [[fallthrough]];
    case 1:       // runs 2, 1/7
    case 2:       // runs 3, 1/7
        sum *= 3; // runs 3
    }
    if (t == 7)    // runs 8, 1/7
        goto done; // runs 1
    sum += 1000;   // runs 7
done:
    p[t] = sum; // runs 8
}

template <class F> __global__ void apply(int *p, F f)
{
    p[threadIdx.x] = f(threadIdx.x);
}

constexpr int relaxed(int x)
{
    return x + 4; // runs 3
}

static void print(const int *on_device)
{
    int values[8];

    std::printf("%d:", cudaMemcpy(values, on_device, sizeof(values), cudaMemcpyDeviceToHost));
    for (int value : values)
        std::printf(" %d", value);
    std::printf("\n");
}

int main(int count, char **)
{
    int *p;

    cudaMalloc(&p, 8 * sizeof(int));
    expressions<<<1, 8>>>(p, 2);
    print(p);
    statements<<<1, 8>>>(p, 2);
    print(p);
    apply<<<1, 8>>>(p, [=] __device__(int t) {
        if (t < 3)             // runs 8, 3/5
            return relaxed(t); // runs 3
        return count;          // runs 5
    });
    print(p);
}
