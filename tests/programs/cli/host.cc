#include "shared.h"

int main()
{
    for (int i = 0; i < 3; i++)      // 4 -
        differs(i, i == 2), same(i); // 3 -
    return 0;                        // 1 -
}
