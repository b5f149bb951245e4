#include "shared.h"

static void kernel(int thread)
{
    differs(thread), same(thread), device_only(thread); // - 100
}

int main()
{
    for (int i = 0; i < 100; i++) // - 101
        kernel(i);                // - 100
    return 0;                     // - 1
}
