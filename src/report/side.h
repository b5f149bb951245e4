/* Where code runs. Sets of sides are masks. */
#pragma once

enum side {
    SIDE_HOST = 1,
    SIDE_DEVICE = 2,
};

static inline const char *sides_name(unsigned sides)
{
    return sides == SIDE_HOST ? "host" : sides == SIDE_DEVICE ? "device" : "both";
}
