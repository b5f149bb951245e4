#include "hsa/tool.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "core/exit.h"
#include "core/hook.h"
#include "core/save.h"
#include "core/state.h"
#include "core/status.h"
#include "hsa/code.h"
#include "hsa/queue.h"
#include "image/elf.h"

#define EXPORT __attribute__((visibility("default")))
#define EVERY_EXECUTABLE ((hsa_executable_t){0})

/* Tools are loaded from low to high. The last sees the program's calls before the others do. */
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 1000;

/* The process whose runtime is hooked. A forked child cannot use its parent's. */
static _Atomic pid_t attached;
static atomic_bool called;

static void collect(bool wait)
{
    struct fault fault = {0};
    char reason[sizeof(fault.text) + 100];
    int error = 0;

    if (attached != getpid() || !hsa_code_any())
        return;
    if (wait) {
        error = hsa_queues_wait(state_wait_deadline(), &fault);
        hsa_code_set_busy(error == -ETIMEDOUT);
    }
    if (error == -ETIMEDOUT) {
        status_note_partial(
            "a kernel is still running, so its counts are partial; GPUPROF_WAIT sets "
            "how many seconds to wait");
    } else if (error) {
        snprintf(reason, sizeof(reason), "counts may be partial: cannot wait for kernels: %s",
                 fault_text(&fault, error));
        status_note_partial(reason);
    }
    hsa_code_read(EVERY_EXECUTABLE);
}

static struct backend backend = {.collect = collect};

static bool enter(struct hook_frame *frame)
{
    return attached == getpid() && hook_enter(frame);
}

static int count_libraries(struct dl_phdr_info *first, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = first->dlpi_adds;
    return 1;
}

/*
 * HIP unloads code in exit handlers that each library's constructor registers, and ours must run
 * before those to wait for kernels. So there is a new one whenever libraries have been added. The
 * first load may itself come from such a constructor, which is why the first queue counts too.
 */
static void watch_exit(_Atomic uint64_t *libraries_seen)
{
    uint64_t libraries = 0;

    dl_iterate_phdr(count_libraries, &libraries);
    if (atomic_exchange(libraries_seen, libraries) != libraries)
        exit_watch(&backend);
}

/*
 * Done while ROCr opens libraries itself: later hooks run under HIP's locks, which a constructor
 * may be waiting for. A program may dlclose ROCr with its counters still owed, so it is kept.
 */
static void call_loader(void)
{
    if (!dlopen(HSA_RUNTIME_FILE, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlerror();
    elf_prepare();
}

static void add_code(hsa_executable_t executable, hsa_loaded_code_object_t loaded)
{
    static _Atomic uint64_t libraries_seen;

    hsa_code_add(executable, loaded);
    watch_exit(&libraries_seen);
}

static hsa_status_t load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                           hsa_code_object_reader_t reader, const char *options,
                                           hsa_loaded_code_object_t *loaded)
{
    hsa_loaded_code_object_t own;
    hsa_loaded_code_object_t *result = loaded ? loaded : &own;
    hsa_status_t status =
        rocr.hsa_executable_load_agent_code_object(executable, agent, reader, options, result);
    struct hook_frame frame;

    if (status == HSA_STATUS_SUCCESS && enter(&frame)) {
        add_code(executable, *result);
        hook_leave(&frame);
    }
    return status;
}

static hsa_status_t keep_last(hsa_executable_t executable, hsa_loaded_code_object_t loaded,
                              void *last)
{
    (void)executable;
    *(hsa_loaded_code_object_t *)last = loaded;
    return HSA_STATUS_SUCCESS;
}

/* Deprecated, but older libomptarget loads with it. It does not tell what it loaded. */
static hsa_status_t load_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                     hsa_code_object_t object, const char *options)
{
    hsa_status_t status = rocr.hsa_executable_load_code_object(executable, agent, object, options);
    hsa_loaded_code_object_t last = {0};
    struct hook_frame frame;

    if (status == HSA_STATUS_SUCCESS && enter(&frame)) {
        rocr_loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, keep_last,
                                                                              &last);
        add_code(executable, last);
        hook_leave(&frame);
    }
    return status;
}

static hsa_status_t freeze(hsa_executable_t executable, const char *options)
{
    hsa_status_t status = rocr.hsa_executable_freeze(executable, options);
    struct hook_frame frame;

    if (status == HSA_STATUS_SUCCESS && enter(&frame)) {
        hsa_code_freeze(executable);
        hook_leave(&frame);
    }
    return status;
}

/* No kernel of an executable may outlast it, so there is nothing to wait for. */
static hsa_status_t destroy(hsa_executable_t executable)
{
    struct hook_frame frame;

    if (executable.handle && enter(&frame)) {
        /* Read while still listed, so that an exit on another thread cannot miss the counts. */
        hsa_code_read(executable);
        hsa_code_remove(executable);
        hook_leave(&frame);
    }
    return rocr.hsa_executable_destroy(executable);
}

static void watch_exit_for_queue(void)
{
    static _Atomic uint64_t libraries_seen;

    if (hsa_code_any())
        watch_exit(&libraries_seen);
}

static hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                 void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                 uint32_t private_size, uint32_t group_size, hsa_queue_t **queue)
{
    hsa_status_t status =
        rocr.hsa_queue_create(agent, size, type, callback, data, private_size, group_size, queue);
    struct hook_frame frame;

    if (status == HSA_STATUS_SUCCESS && enter(&frame)) {
        hsa_queues_add(*queue, type);
        watch_exit_for_queue();
        hook_leave(&frame);
    }
    return status;
}

/*
 * ROCr has other ways to make a queue, and newer HIP uses them. However it was made, a producer
 * advances its write index, and only a sole producer may do so by a plain store.
 */
static void note_producer(const hsa_queue_t *queue, hsa_queue_type32_t type)
{
    struct hook_frame frame;

    if (!hsa_queues_know(queue) && queue && enter(&frame)) {
        hsa_queues_adopt((hsa_queue_t *)queue, type);
        watch_exit_for_queue();
        hook_leave(&frame);
    }
}

#define DEFINE_STORE(entry, name)                                                                  \
    static void on_##name(const hsa_queue_t *queue, uint64_t value)                                \
    {                                                                                              \
        note_producer(queue, HSA_QUEUE_TYPE_SINGLE);                                               \
        rocr.name(queue, value);                                                                   \
    }
#define DEFINE_SWAP(entry, name)                                                                   \
    static uint64_t on_##name(const hsa_queue_t *queue, uint64_t expected, uint64_t value)         \
    {                                                                                              \
        note_producer(queue, HSA_QUEUE_TYPE_MULTI);                                                \
        return rocr.name(queue, expected, value);                                                  \
    }
#define DEFINE_ADD(entry, name)                                                                    \
    static uint64_t on_##name(const hsa_queue_t *queue, uint64_t value)                            \
    {                                                                                              \
        note_producer(queue, HSA_QUEUE_TYPE_MULTI);                                                \
        return rocr.name(queue, value);                                                            \
    }
#define PRODUCER_HOOK(entry, name) .name = on_##name,
HSA_QUEUE_STORES(DEFINE_STORE)
HSA_QUEUE_SWAPS(DEFINE_SWAP)
HSA_QUEUE_ADDS(DEFINE_ADD)

static void forget_queue(hsa_queue_t *queue)
{
    struct hook_frame frame;

    if (queue && enter(&frame)) {
        hsa_queues_remove(queue);
        hook_leave(&frame);
    }
}

static hsa_status_t destroy_queue(hsa_queue_t *queue)
{
    forget_queue(queue);
    return rocr.hsa_queue_destroy(queue);
}

static hsa_status_t inactivate_queue(hsa_queue_t *queue)
{
    forget_queue(queue);
    return rocr.hsa_queue_inactivate(queue);
}

EXPORT bool OnLoad(void *table, uint64_t version, uint64_t failed_count, const char *const *failed)
{
    static const struct hsa_functions hooks = {
        .hsa_executable_load_agent_code_object = load_agent_code_object,
        .hsa_executable_load_code_object = load_code_object,
        .hsa_executable_freeze = freeze,
        .hsa_executable_destroy = destroy,
        .hsa_queue_create = create_queue,
        .hsa_queue_destroy = destroy_queue,
        .hsa_queue_inactivate = inactivate_queue,
        /* clang-format off */
        HSA_QUEUE_STORES(PRODUCER_HOOK)
        HSA_QUEUE_SWAPS(PRODUCER_HOOK)
        HSA_QUEUE_ADDS(PRODUCER_HOOK)
        /* clang-format on */
    };
    struct fault fault = {0};
    struct hook_frame frame;

    (void)version;
    (void)failed_count;
    (void)failed;
    called = true;
    /* ROCr 5.2 calls once for each mention in HSA_TOOLS_LIB. */
    if (!attached && hook_enter(&frame)) {
        int error = hsa_api_attach(table, &hooks, &fault);

        if (error)
            status_skip("ROCr", fault_text(&fault, error));
        else
            attached = getpid();
        call_loader();
        hook_leave(&frame);
    }
    return true; /* ROCr 5.2 would close a tool that refuses twice over. */
}

/* The runtime still works here, and restores its table afterwards. */
EXPORT void OnUnload(void)
{
    struct hook_frame frame;

    if (enter(&frame)) {
        collect(true);
        hsa_code_remove(EVERY_EXECUTABLE);
        hsa_queues_remove(NULL);
        save_now();
        hook_leave(&frame);
    }
    attached = 0;
}

void hsa_tool_check(void)
{
    if (!called)
        status_skip("ROCr",
                    "it did not load gpuprof as a tool; unset "
                    "HSA_TOOLS_ROCPROFILER_V1_TOOLS, and run the program with gpuprof-exec");
}
