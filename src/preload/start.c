/* The library's entry. It runs in every process under the preload, so it does almost nothing. */
#include <errno.h>

#include "core/config.h"

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;

    config_capture();
    errno = saved_errno;
}
