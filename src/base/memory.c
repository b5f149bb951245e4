#include "base/memory.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SMALLEST_PAGE ((uintptr_t)4096)

/*
 * The kernel copies the new signal mask before it looks at the (invalid) request, so the error
 * tells whether the page is readable. Unlike process_vm_readv, no sandbox forbids this call.
 */
static bool page_readable(uintptr_t page)
{
    return page && syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) < 0 && errno != EFAULT;
}

bool memory_readable(const void *start, uint64_t size)
{
    uintptr_t end;

    if (__builtin_add_overflow((uintptr_t)start, size, &end))
        return false;
    for (uintptr_t page = (uintptr_t)start & -SMALLEST_PAGE; size && page < end;
         page += SMALLEST_PAGE)
        if (!page_readable(page))
            return false;
    return true;
}

bool memory_string(const void *start, size_t limit, struct span *text)
{
    for (size_t size = 0; size < limit;) {
        const char *at = (const char *)start + size;
        size_t in_page = SMALLEST_PAGE - (uintptr_t)at % SMALLEST_PAGE, length;

        if (!memory_readable(at, 1))
            return false;
        length = strnlen(at, in_page);
        size += length;
        if (length < in_page) {
            *text = span_of(start, size);
            return true;
        }
    }
    return false;
}
