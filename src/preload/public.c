/* What gpuprof.h looks up. Compiled programs hold these names, so they never change. */
#include "core/dump.h"
#include "core/hook.h"

__attribute__((visibility("default"))) int gpuprof_library_reset(void);
__attribute__((visibility("default"))) int gpuprof_library_dump(void);
/* For the Python package, to leave out autotuning. */
__attribute__((visibility("default"))) void gpuprof_library_pause(int change);

static int call(bool (*action)(void))
{
    struct hook_frame frame;
    bool done;

    if (!hook_enter(&frame))
        return -1;
    done = action();
    hook_leave(&frame);
    return done ? 1 : -1;
}

int gpuprof_library_reset(void)
{
    return call(dump_reset);
}

int gpuprof_library_dump(void)
{
    return call(dump_save);
}

void gpuprof_library_pause(int change)
{
    struct hook_frame frame;

    if (hook_enter(&frame)) {
        dump_pause(change);
        hook_leave(&frame);
    }
}
