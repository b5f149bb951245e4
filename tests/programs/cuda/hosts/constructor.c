/* Linked after app.cu, so that the plugin's kernels are registered by the time this runs. */
#include <stdlib.h>

void run_steps(const char *steps);

__attribute__((constructor)) static void run_early(void)
{
    const char *steps = getenv("PLUGIN_STEPS");

    if (steps)
        run_steps(steps);
}
