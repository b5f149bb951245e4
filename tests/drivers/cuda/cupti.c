/*
 * A stand-in for CUPTI's SASS metrics, built against the real header. It takes every kernel to run
 * straight from its first instruction to its EXIT. Like the real one, it forgets the counts of a
 * module that is unloaded; patching, giving counts and switching off wait for the context and
 * invalidate its captures. It aborts where the real one would make a kernel fault, and if it counts
 * while a graph is instantiated or runs whole.
 */
#include <pthread.h>
#include <stdlib.h>

#include "tests/drivers/cuda/tool.h"

#pragma GCC visibility push(default)
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>
#pragma GCC visibility pop

#include "base/hash.h"
#include "image/elf.h"

#define INSTRUCTION_SIZE 16
#define UNGUARDED_EXIT 0x794d
#define REQUIRE_SIZE(request, type)                                                                \
    if ((request)->structSize != type##_STRUCT_SIZE)                                               \
    return CUPTI_ERROR_INVALID_PARAMETER

static const char *const metrics[] = {"smsp__sass_inst_executed", "smsp__sass_thread_inst_executed",
                                      "smsp__sass_thread_inst_executed_pred_on"};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc callback;
static struct set wanted, enabled, names;
static unsigned configured; /* A bit for each device. */
static ARRAY(struct loaded {
    const void *module;
    struct span cubin;
}) modules;
static ARRAY(struct run {
    CUcontext context;
    const void *module;
    const char *kernel;
    uint32_t checksum, length;
    uint64_t warps, threads;
}) runs;
static ARRAY(struct counting {
    bool is_on;
    struct set patched;
    const char *debug_kernel;
}) countings; /* For each context in `enabled`. */

static bool told_to(const char *what)
{
    const char *setting = getenv("STANDIN_CUPTI");

    return setting && !strcmp(setting, what);
}

static struct counting *counting_in(CUcontext context)
{
    long at = set_add(&enabled, span_of(&context, sizeof(CUcontext)));

    sim_must(at >= 0 &&
             ((size_t)at < countings.count || array_push(&countings, (struct counting){0})));
    return &countings.items[at];
}

static void forget_runs(CUcontext context, const void *module)
{
    for (size_t i = runs.count; i--;)
        if (runs.items[i].context == context || runs.items[i].module == module)
            runs.items[i] = runs.items[--runs.count];
}

static uint32_t count_instructions(struct span cubin, const char *kernel)
{
    struct elf_section section = {0};
    struct buffer name = {0};
    struct elf_file file;
    uint32_t count = 0;

    buffer_printf(&name, ".text.%s", kernel);
    sim_must(!elf_open(&file, cubin, &(struct fault){0}) &&
             elf_find_section(&file, buffer_string(&name), &section));
    while (span_uint(section.bytes, (uint64_t)count++ * INSTRUCTION_SIZE, 2) != UNGUARDED_EXIT)
        sim_must((size_t)count * INSTRUCTION_SIZE < section.bytes.size);
    elf_close(&file);
    buffer_free(&name);
    return count;
}

static void add_run(struct run run)
{
    for (size_t i = 0; i < runs.count; i++) {
        struct run *known = &runs.items[i];

        if (known->context == run.context && known->module == run.module &&
            known->kernel == run.kernel) {
            known->warps += run.warps;
            known->threads += run.threads;
            return;
        }
    }
    sim_must(array_push(&runs, run));
}

/* True if the kernel is patched for this run. */
static bool note_run(struct tool_event event)
{
    const struct sim_launch *shape = event.shape;
    uint64_t blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
    uint64_t threads = (uint64_t)shape->block[0] * shape->block[1] * shape->block[2];
    long position = set_add(&names, span_of_string(event.kernel));
    const char *name = set_string(&names, position);
    struct counting *counting = counting_in(event.context);
    size_t at = modules.count - 1, patched = counting->patched.members.count;

    if (!counting->is_on)
        return false;
    sim_must(!event.in_graph);
    while (modules.items[at].module != event.module)
        at--;
    if (span_contains(modules.items[at].cubin, ".debug_info")) {
        sim_must(!counting->debug_kernel || counting->debug_kernel == name);
        counting->debug_kernel = name;
    }
    if (!told_to(name) && modules.items[at].cubin.size)
        add_run((struct run){event.context, event.module, name,
                             hash_bytes(0, modules.items[at].cubin),
                             count_instructions(modules.items[at].cubin, name),
                             blocks * ((threads + 31) / 32), blocks * threads});
    return set_add(&counting->patched, span_of_string(name)) == (long)patched;
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const uint32_t key[] = {domain, id};

    if (set_find(&wanted, span_of(key, sizeof(key))) >= 0)
        callback(NULL, domain, id, data);
}

static void tell_of_call(struct tool_event event, CUpti_CallbackId id, const void *parameters)
{
    call_back(CUPTI_CB_DOMAIN_DRIVER_API, id,
              &(CUpti_CallbackData){
                  event.kind == TOOL_LAUNCH_BEGINS || event.kind == TOOL_INSTANTIATION_BEGINS
                      ? CUPTI_API_ENTER
                      : CUPTI_API_EXIT,
                  .functionParams = parameters, .functionReturnValue = &(CUresult){0},
                  .symbolName = event.kernel, .context = event.context});
}

static void tell_subscriber(struct tool_event event)
{
    static const CUpti_CallbackId resource_ids[] = {
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING};
    CUpti_ModuleResourceData module = {0, event.cubin.size, (const char *)event.cubin.data};
    CUgraphExec executable = (CUgraphExec)event.graph;

    if (event.kind == TOOL_INSTANTIATION_BEGINS || event.kind == TOOL_INSTANTIATION_ENDED)
        tell_of_call(
            event, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags,
            &(cuGraphInstantiateWithFlags_params){&executable, event.graph, event.graph_flags});
    else if (event.graph)
        tell_of_call(event, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                     &(cuGraphLaunch_params){executable, event.stream});
    else if (event.kind == TOOL_LAUNCH_BEGINS || event.kind == TOOL_LAUNCH_ENDED)
        tell_of_call(event, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                     &(cuLaunchKernel_params){.hStream = event.stream});
    else if (event.kind != TOOL_KERNEL_RUNS &&
             (event.kind != TOOL_MODULE_LOADED || event.cubin.size))
        call_back(CUPTI_CB_DOMAIN_RESOURCE, resource_ids[event.kind],
                  &(CUpti_ResourceData){event.context, .resourceDescriptor = &module});
}

static void start_afresh(CUcontext context, bool on)
{
    set_free(&counting_in(context)->patched);
    *counting_in(context) = (struct counting){.is_on = on};
    forget_runs(context, NULL);
}

static void on_event(struct tool_event event)
{
    bool patches = false;

    pthread_mutex_lock(&lock);
    if (event.kind == TOOL_MODULE_LOADED)
        sim_must(array_push(&modules, (struct loaded){event.module, event.cubin}));
    else if (event.kind == TOOL_MODULE_UNLOADED)
        forget_runs(NULL, event.module);
    else if (event.kind == TOOL_CONTEXT_CREATED)
        start_afresh(event.context, false);
    else if (event.kind == TOOL_INSTANTIATION_ENDED)
        sim_must(!counting_in(event.context)->is_on);
    else if (event.kind == TOOL_KERNEL_RUNS)
        patches = note_run(event);
    pthread_mutex_unlock(&lock);
    if (patches)
        cuCtxSynchronize_v2(event.context);
    tell_subscriber(event);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc function,
                           void *user)
{
    (void)user;
    if (callback || told_to("taken"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    callback = function;
    *subscriber = NULL;
    standin_attach_tool(on_event);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    const uint32_t key[] = {domain, id};

    (void)subscriber;
    sim_must(enable && set_add(&wanted, span_of(key, sizeof(key))) >= 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    for (CUpti_CallbackId id = 0; id < CUPTI_CBID_RESOURCE_SIZE; id++)
        cuptiEnableCallback(enable, subscriber, domain, id);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = result ? "the stand-in refuses" : "success";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device)
{
    *device = context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *request)
{
    REQUIRE_SIZE(request, CUpti_Profiler_Initialize_Params);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params *request)
{
    REQUIRE_SIZE(request, CUpti_Device_GetChipName_Params);
    request->pChipName = "GH100";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *request)
{
    request->cubinCrc = hash_bytes(0, span_of(request->cubin, request->cubinSize));
    return request->size == CUpti_GetCubinCrcParamsSize ? CUPTI_SUCCESS
                                                        : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetrics_GetProperties_Params);
    for (request->metric.metricId = 0; request->metric.metricId < COUNT_OF(metrics);
         request->metric.metricId++)
        if (!strcmp(metrics[request->metric.metricId], request->pMetricName))
            return CUPTI_SUCCESS;
    return CUPTI_ERROR_INVALID_METRIC_NAME;
}

CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsSetConfig_Params);
    if (told_to("forbidden"))
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    sim_must(request->numOfMetricConfig == COUNT_OF(metrics) &&
             request->pConfigs[0].outputGranularity == CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU);
    configured |= 1U << request->deviceIndex;
    return CUPTI_SUCCESS;
}

static CUptiResult set_enabled(CUcontext context, bool on)
{
    pthread_mutex_lock(&lock);
    start_afresh(context, on);
    pthread_mutex_unlock(&lock);
    return configured >> context->device & 1 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsEnable_Params);
    sim_must(request->enableLazyPatching);
    return set_enabled(request->ctx, true);
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsDisable_Params);
    if (cuCtxSynchronize_v2(request->ctx))
        return CUPTI_ERROR_UNKNOWN;
    return set_enabled(request->ctx, false);
}

static size_t count_records(const struct run *run, CUcontext context)
{
    return run->context == context ? run->length * COUNT_OF(metrics) : 0;
}

CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsGetDataProperties_Params);
    request->numOfInstances = 1;
    request->numOfPatchedInstructionRecords = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < runs.count; i++)
        request->numOfPatchedInstructionRecords += count_records(&runs.items[i], request->ctx);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params *request)
{
    CUpti_SassMetrics_Data *next = request->pMetricsData;

    REQUIRE_SIZE(request, CUpti_SassMetricsFlushData_Params);
    if (cuCtxSynchronize_v2(request->ctx))
        return CUPTI_ERROR_UNKNOWN;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < runs.count; i++) {
        const struct run *run = &runs.items[i];

        for (size_t j = 0; j < count_records(run, request->ctx); j++, next++) {
            sim_must(next < request->pMetricsData + request->numOfPatchedInstructionRecords);
            next->cubinCrc = run->checksum;
            next->functionName = run->kernel;
            next->pcOffset = j / COUNT_OF(metrics) * INSTRUCTION_SIZE;
            next->pInstanceValues[0] = (CUpti_SassMetrics_InstanceValue){
                j % COUNT_OF(metrics), j % COUNT_OF(metrics) ? run->threads : run->warps};
        }
    }
    forget_runs(request->ctx, NULL);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
