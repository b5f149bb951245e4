// For --instrument on a -G build. 32 threads run the kernel, and the comments are as in shapes.cu.
struct Flagged {
    int *p;

    __device__ void set(int flag)
    {
        if (flag)     // runs 32, 0/32
            p[0] = 3; // runs 0
    }
};

struct Add {
    __device__ __forceinline__ int operator()(int a, int b) const
    {
        return a + b; // runs 32
    }
};

__global__ void kernel(int *p, int flag, int *missing)
{
    int self = threadIdx.x, rounds = 3;
    auto called = [=](int i) {
        p[i] = Add()(i, 1); // runs 32
        if (flag)           // runs 32, 0/32
            p[i] = 1;       // runs 0
    };
    auto uncalled = [=](int i) {
        p[i] = 2; // runs 0
    };

    called(self);
    if (flag)        // runs 32, 0/32
        uncalled(0); // runs 0
    Flagged{p}.set(flag);
    if (!(self < 30))     // runs 32, 2/30
        p[self] = 4;      // runs 2
    if (self < 3 || flag) // runs 32, 3/29 3/29
        p[self] = 5;      // runs 3
    if (!missing)         // runs 32, 32/0
        rounds = 4;
    for (int i = 0; i < 2; i++) // runs 96, 64/32
        p[self]++;              // runs 64
    do
        p[self]++; // runs 128
    while (--rounds > 0); // runs 128, 96/32
}

int main()
{
    int *p;

    cudaMalloc(&p, 32 * sizeof(*p));
    kernel<<<1, 32>>>(p, 0, nullptr);
    return cudaDeviceSynchronize();
}
