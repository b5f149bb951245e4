#include "cc/clang/link/misfits.h"

#include <errno.h>
#include <stdlib.h>

int misfits_add(struct misfits *misfits, const char *processor, struct span function,
                unsigned waves, const struct fault *reason)
{
    struct misfit misfit = {strdup(processor), strndup((const char *)function.data, function.size),
                            waves, *reason};

    if (misfit.processor && misfit.function && array_push(&misfits->list, misfit))
        return 0;
    free(misfit.processor);
    free(misfit.function);
    return -ENOMEM;
}

void misfits_free(struct misfits *misfits)
{
    for (size_t i = 0; i < misfits->list.count; i++) {
        free(misfits->list.items[i].processor);
        free(misfits->list.items[i].function);
    }
    free(misfits->list.items);
    *misfits = (struct misfits){0};
}
