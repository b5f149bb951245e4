/* The library's entry. It runs in every process under the preload, so it does almost nothing. */
#include <errno.h>

#include "core/config.h"
#include "preload/endings.h"

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;

    config_capture();
    endings_find_real();
    errno = saved_errno;
}
