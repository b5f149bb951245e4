/* Usage: host PLUGIN TIMES [KEPT]. Opens PLUGIN, calls its main and closes it, with KEPT open. */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

static void *open_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (!plugin)
        errx(1, "%s", dlerror());
    return plugin;
}

int main(int argc, char **argv)
{
    if (argc > 3)
        open_plugin(argv[3]);
    for (long left = strtol(argv[2], NULL, 10); left; left--) {
        void *plugin = open_plugin(argv[1]);

        if (((int (*)(int, char **))dlsym(plugin, "main"))(1, argv) != 0)
            errx(1, "the plugin's result is wrong");
        dlclose(plugin);
    }
    return 0;
}
