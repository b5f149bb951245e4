#include "signs.h"

int main()
{
    return count_negative(-10, 64) != 10; // 2 -
}
