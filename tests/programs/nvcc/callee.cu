// The host calls it three times more, with a number under 8.
__host__ __device__ int scale(int x)
{
    if (x < 8)        // runs 32, 8/24
        return x * 3; // runs 8
    return x;         // runs 24
}
