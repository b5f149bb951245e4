/*
 * A stand-in for CUPTI's SASS metrics, built against the real header. It takes every kernel to run
 * straight from its first instruction to its EXIT. Like the real one, it forgets the counts of a
 * module that is unloaded, and giving counts waits for the context and invalidates its captures. It
 * aborts where the real one would make a kernel fault.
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

static void note_run(struct tool_event event)
{
    const struct sim_launch *shape = event.shape;
    uint64_t blocks = (uint64_t)shape->grid[0] * shape->grid[1] * shape->grid[2];
    uint64_t threads = (uint64_t)shape->block[0] * shape->block[1] * shape->block[2];
    long name = set_add(&names, span_of_string(event.kernel));
    struct counting *counting = counting_in(event.context);
    size_t at = modules.count - 1;

    while (modules.items[at].module != event.module)
        at--;
    if (counting->is_on && span_contains(modules.items[at].cubin, ".debug_info")) {
        sim_must(!counting->debug_kernel || counting->debug_kernel == set_string(&names, name));
        counting->debug_kernel = set_string(&names, name);
    }
    if (counting->is_on && !told_to(event.kernel) && modules.items[at].cubin.size)
        sim_must(array_push(&runs,
                            (struct run){event.context, event.module, set_string(&names, name),
                                         hash_bytes(0, modules.items[at].cubin),
                                         count_instructions(modules.items[at].cubin, event.kernel),
                                         blocks * ((threads + 31) / 32), blocks * threads}));
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    const uint32_t key[] = {domain, id};

    if (set_find(&wanted, span_of(key, sizeof(key))) >= 0)
        callback(NULL, domain, id, data);
}

static void tell_subscriber(struct tool_event event)
{
    static const CUpti_CallbackId resource_ids[] = {
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_GRAPH_CREATED};
    static _Thread_local uint64_t correlation;
    CUpti_ModuleResourceData module = {0, event.cubin.size, (const char *)event.cubin.data};

    if (event.kind == TOOL_LAUNCH_BEGINS || event.kind == TOOL_LAUNCH_ENDED)
        call_back(CUPTI_CB_DOMAIN_DRIVER_API,
                  event.kernel ? CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel
                               : CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                  &(CUpti_CallbackData){
                      event.kind == TOOL_LAUNCH_BEGINS ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                      .functionReturnValue = &(CUresult){0}, .symbolName = event.kernel,
                      .context = event.context, .correlationData = &correlation});
    else if (event.kind == TOOL_GRAPH_INSTANTIATING)
        call_back(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags,
                  &(CUpti_CallbackData){
                      CUPTI_API_ENTER,
                      .functionParams = &(cuGraphInstantiateWithFlags_params){NULL, event.graph,
                                                                              event.graph_flags},
                      .context = event.context});
    else if (event.kind != TOOL_KERNEL_RUNS &&
             (event.kind != TOOL_MODULE_LOADED || event.cubin.size))
        call_back(CUPTI_CB_DOMAIN_RESOURCE, resource_ids[event.kind],
                  &(CUpti_ResourceData){event.context, .resourceDescriptor = &module});
}

static void on_event(struct tool_event event)
{
    pthread_mutex_lock(&lock);
    if (event.kind == TOOL_MODULE_LOADED)
        sim_must(array_push(&modules, (struct loaded){event.module, event.cubin}));
    else if (event.kind == TOOL_MODULE_UNLOADED)
        forget_runs(NULL, event.module);
    else if (event.kind == TOOL_CONTEXT_CREATED)
        *counting_in(event.context) = (struct counting){0};
    else if (event.kind == TOOL_KERNEL_RUNS)
        note_run(event);
    pthread_mutex_unlock(&lock);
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
    *counting_in(context) = (struct counting){.is_on = on};
    forget_runs(context, NULL);
    pthread_mutex_unlock(&lock);
    return configured >> context->device & 1 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsEnable_Params);
    return set_enabled(request->ctx, true);
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsDisable_Params);
    return set_enabled(request->ctx, false);
}

CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params *request)
{
    REQUIRE_SIZE(request, CUpti_SassMetricsGetDataProperties_Params);
    request->numOfInstances = 1;
    request->numOfPatchedInstructionRecords = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < runs.count; i++)
        if (runs.items[i].context == request->ctx)
            request->numOfPatchedInstructionRecords += runs.items[i].length * COUNT_OF(metrics);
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

        for (size_t j = 0; run->context == request->ctx && j < run->length * COUNT_OF(metrics);
             j++, next++) {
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
