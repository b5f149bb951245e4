/* <linux/kfd_ioctl.h> includes this for its integer types, and distributions install it apart. */
#pragma once

#include <linux/types.h>
