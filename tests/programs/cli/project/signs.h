#pragma once

// How many of first, first + 1, ... first + count - 1 are negative, as the device sees it.
int count_negative(int first, int count);
