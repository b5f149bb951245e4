#include "hsa/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/loader.h"
#include "base/once.h"
#include "core/hook.h"
#include "core/program.h"
#include "hsa/tool.h"

/* Before 5.3, ROCr loads only the tools that this names. */
#define TOOLS "HSA_TOOLS_LIB"
/* From 6.1, where rocprofiler-register is installed, it loads none unless this is set. */
#define ALLOW_TOOLS "HSA_TOOLS_ROCPROFILER_V1_TOOLS"

typedef hsa_status_t (*init_function)(void);

/* For programs that were linked with ROCr alone: see preload/versions.map. */
__attribute__((visibility("default"))) hsa_status_t linked_hsa_init(void);
__asm__(".symver linked_hsa_init, hsa_init@ROCR_1");

/* What dlsym() last found for a program that opens ROCr itself, as libomptarget does. */
static _Atomic init_function looked_up;

/* As putenv(), which may free the old array under another thread's getenv(). This never does. */
static void put_variable(char *setting)
{
    size_t name_size = strcspn(setting, "=") + 1, count = 0, kept = 0;
    char **old = environ, **new;

    while (old && old[count])
        count++;
    new = calloc(count + 2, sizeof(*new));
    if (!new)
        return;
    for (size_t i = 0; i < count; i++)
        if (strncmp(old[i], setting, name_size) != 0)
            new[kept++] = old[i];
    new[kept] = setting;
    __atomic_store_n(&environ, new, __ATOMIC_RELEASE);
}

static void announce(void)
{
    static char allow[] = ALLOW_TOOLS "=1";
    static struct buffer setting;
    const char *self = program_file_at(&HSA_AMD_TOOL_PRIORITY), *tools = getenv(TOOLS);

    if (!getenv(ALLOW_TOOLS))
        put_variable(allow);
    if (!self || (tools && strstr(tools, file_base_name(self))))
        return;
    buffer_printf(&setting, TOOLS "=%s%s%s", tools ? tools : "", tools && *tools ? " " : "", self);
    if (!setting.failed)
        put_variable((char *)setting.data);
}

static hsa_status_t start(init_function real)
{
    static struct process_once announced;
    struct hook_frame frame;
    hsa_status_t status;

    if (hook_enter(&frame)) {
        if (process_once_begin(&announced)) {
            announce();
            process_once_end(&announced);
        }
        hook_leave(&frame);
    }
    status = real();
    if (status == HSA_STATUS_SUCCESS && hook_enter(&frame)) {
        hsa_tool_check();
        hook_leave(&frame);
    }
    return status;
}

/* RTLD_NEXT does not reach a runtime under an RTLD_LOCAL plugin. */
static init_function find_linked(void)
{
    int saved_errno = errno;
    init_function real = (init_function)loader_find(RTLD_NEXT, "hsa_init");
    void *runtime = real ? NULL : dlopen(HSA_RUNTIME_FILE, RTLD_LAZY | RTLD_NOLOAD);

    if (runtime) {
        real = (init_function)loader_find(runtime, "hsa_init");
        dlclose(runtime);
    } else if (!real) {
        dlerror();
    }
    errno = saved_errno;
    return real;
}

hsa_status_t linked_hsa_init(void)
{
    init_function real = find_linked();

    return real ? start(real) : HSA_STATUS_ERROR;
}

static hsa_status_t init_looked_up(void)
{
    return start(looked_up);
}

__attribute__((no_sanitize("address", "thread", "undefined"))) bool hsa_start_name(const char *name)
{
    for (const char *wanted = "hsa_init"; *name == *wanted; name++, wanted++)
        if (!*name)
            return true;
    return false;
}

void *hsa_start_dlsym(void *handle, const char *name)
{
    init_function found = (init_function)loader_next_dlsym()(handle, name);

    if (!found)
        return NULL;
    looked_up = found;
    return (void *)init_looked_up;
}
