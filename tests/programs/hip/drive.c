/* A HIP program whose arguments are its steps. It returns from main when they run out. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime.h"

#define THREAD_COUNT 32
#define CHECK(call) check(call, #call)

/* A build may leave these to a plugin or a module. */
#pragma weak launch_work
#pragma weak launch_endless

static _Thread_local void *results, *stream, *module;
static void *plugin;

static void check(int status, const char *call)
{
    if (status)
        errx(1, "%s failed with %d", call, status);
}

static void *device_results(void)
{
    if (!results)
        CHECK(hipMalloc(&results, ITEM_COUNT * sizeof(int)));
    return results;
}

static void launch(const char *unused)
{
    (void)unused;
    (plugin ? (__typeof__(&launch_work))dlsym(plugin, "launch_work")
            : launch_work)(device_results(), stream);
    CHECK(hipGetLastError());
}

static void hang(const char *unused)
{
    (void)unused;
    launch_endless(stream);
}

static void verify(const char *unused)
{
    int got[ITEM_COUNT];

    (void)unused;
    CHECK(hipDeviceSynchronize());
    CHECK(hipMemcpyDtoH(got, results, sizeof(got)));
    for (int i = 0; i < ITEM_COUNT; i++)
        if (got[i] != (i % 2 ? 3 * i + 1 : i / 2))
            errx(1, "result %d is %d", i, got[i]);
}

static void choose_device(const char *number)
{
    CHECK(hipSetDevice((int)strtol(number, NULL, 10)));
    results = NULL;
}

static void reset(const char *unused)
{
    (void)unused;
    CHECK(hipDeviceReset());
    results = NULL;
}

static void use_own_stream(const char *unused)
{
    (void)unused;
    CHECK(hipStreamCreateWithFlags(&stream, 1 /* hipStreamNonBlocking */));
}

static void load(const char *path)
{
    CHECK(hipModuleLoad(&module, path));
}

/* The buffer is spoilt as soon as the runtime lets go of it: after the first look-up. */
static void load_from_memory(const char *path)
{
    static char image[1 << 20];
    FILE *file = fopen(path, "rb");
    void *function;

    if (!file || !fread(image, 1, sizeof(image), file))
        err(1, "%s", path);
    fclose(file);
    CHECK(hipModuleLoadData(&module, image));
    CHECK(hipModuleGetFunction(&function, module, "work"));
    memset(image, 0xff, sizeof(image));
}

static void launch_from_module(const char *unused)
{
    void *function, *memory = device_results();
    int count = ITEM_COUNT;

    (void)unused;
    CHECK(hipModuleGetFunction(&function, module, "work"));
    CHECK(hipModuleLaunchKernel(function, BLOCK_COUNT, 1, 1, BLOCK_SIZE, 1, 1, 0, stream,
                                (void *[]){&memory, &count}, NULL));
}

static void unload(const char *unused)
{
    (void)unused;
    CHECK(hipModuleUnload(module));
}

static void *cycle(void *path)
{
    load(path);
    launch_from_module(NULL);
    CHECK(hipDeviceSynchronize());
    unload(NULL);
    return NULL;
}

static void start_cycles(const char *path, int waited_for)
{
    pthread_t threads[THREAD_COUNT];

    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK(pthread_create(&threads[i], NULL, cycle, (void *)path));
    for (int i = 0; i < waited_for; i++)
        pthread_join(threads[i], NULL);
}

static void cycle_on_threads(const char *path)
{
    start_cycles(path, THREAD_COUNT);
}

static void leave_threads_cycling(const char *path)
{
    start_cycles(path, 1);
}

static void open_plugin(const char *path)
{
    plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        errx(1, "%s", dlerror());
}

static void close_plugin(const char *unused)
{
    (void)unused;
    dlclose(plugin);
    plugin = NULL;
}

static void *exit_now(void *unused)
{
    (void)unused;
    exit(7);
}

static void exit_on_thread(const char *unused)
{
    pthread_t thread;

    (void)unused;
    CHECK(pthread_create(&thread, NULL, exit_now, NULL));
    pthread_join(thread, NULL);
}

static void exit_quickly(const char *unused)
{
    (void)unused;
    quick_exit(5);
}

static void raise_signal(const char *number)
{
    raise((int)strtol(number, NULL, 10));
}

/* The child goes on with the steps. When it has ended, the parent does them too. */
static void fork_and_repeat(const char *unused)
{
    pid_t child = fork();
    int status = 0;

    (void)unused;
    if (child)
        waitpid(child, &status, 0);
    CHECK(status);
}

static void run_shell(const char *command)
{
    CHECK(system(command)); // NOLINT(bugprone-command-processor)
}

static const struct step {
    const char *name;
    void (*run)(const char *value);
} steps[] = {
    {"launch", launch},
    {"hang", hang},
    {"verify", verify},
    {"device=", choose_device},
    {"reset", reset},
    {"stream", use_own_stream},
    {"load=", load},
    {"load-memory=", load_from_memory},
    {"call", launch_from_module},
    {"unload", unload},
    {"threads=", cycle_on_threads},
    {"race=", leave_threads_cycling},
    {"open=", open_plugin},
    {"close", close_plugin},
    {"exit-on-thread", exit_on_thread},
    {"quick-exit", exit_quickly},
    {"raise=", raise_signal},
    {"fork", fork_and_repeat},
    {"system=", run_shell},
};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const struct step *step = steps, *end = steps + sizeof(steps) / sizeof(*steps);

        while (step < end && strncmp(argv[i], step->name, strlen(step->name)) != 0)
            step++;
        if (step == end)
            errx(2, "unknown step %s", argv[i]);
        step->run(argv[i] + strlen(step->name));
    }
    return 0;
}
