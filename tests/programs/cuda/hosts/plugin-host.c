/* Usage: plugin-host PLUGIN ROUNDS STEPS. Opens the plugin privately, as Python does. */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    for (long rounds = argc == 4 ? strtol(argv[2], NULL, 10) : 0; rounds > 0; rounds--) {
        void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        void (*run_steps)(const char *steps) = plugin ? dlsym(plugin, "run_steps") : NULL;
        const char *error;

        if (run_steps)
            run_steps(argv[3]);
        error = dlerror();
        if (error || !plugin)
            errx(1, "%s", error);
        dlclose(plugin);
    }
    return 0;
}
