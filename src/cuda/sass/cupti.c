#include "cuda/sass/cupti.h"

#include <errno.h>
#include <stdlib.h>

#include "base/once.h"
#include "cuda/sass/find_cupti.h"

enum {
    ERROR_INVALID_PARAMETER = 1,
    ERROR_HARDWARE_BUSY = 26,
    ERROR_PRIVILEGES = 35,
    ERROR_OTHER_SUBSCRIBER = 39,
    ERROR_VIRTUAL_PRIVILEGES = 40,
};

static const char *const metric_names[SASS_METRIC_COUNT] = {
    [SASS_THREADS] = "smsp__sass_thread_inst_executed",
    [SASS_WARPS] = "smsp__sass_inst_executed",
    [SASS_PREDICATED_THREADS] = "smsp__sass_thread_inst_executed_pred_on",
};

struct request_head {
    size_t size;
    void *reserved;
};

/* The size that CUPTI expects ends with the last member, before any padding. */
#define SIZED(request, last)                                                                       \
    ((request).head.size =                                                                         \
         offsetof(__typeof__(request), last) + sizeof(__typeof__((request).last)),                 \
     &(request))

struct metric_value {
    uint64_t id, value;
};

struct instruction_data {
    struct request_head head;
    uint32_t checksum, function_index;
    const char *symbol;
    uint32_t offset;
    struct metric_value *values;
};

typedef void (*callback_function)(void *user, uint32_t domain, uint32_t id, const void *data);

extern int cuptiSubscribe(void **subscriber, callback_function callback, void *user);
extern int cuptiEnableCallback(uint32_t enable, void *subscriber, uint32_t domain, uint32_t id);
extern int cuptiEnableDomain(uint32_t enable, void *subscriber, uint32_t domain);
extern int cuptiGetResultString(int result, const char **text);
extern int cuptiGetDeviceId(CUcontext context, uint32_t *device);
extern int cuptiProfilerInitialize(void *request), cuptiDeviceGetChipName(void *request),
    cuptiGetCubinCrc(void *request), cuptiSassMetricsGetProperties(void *request),
    cuptiSassMetricsSetConfig(void *request), cuptiSassMetricsEnable(void *request),
    cuptiSassMetricsDisable(void *request), cuptiSassMetricsGetDataProperties(void *request),
    cuptiSassMetricsFlushData(void *request);

/* clang-format off */
#define CUPTI_FUNCTIONS(X) \
    X(cuptiSubscribe) X(cuptiEnableDomain) \
    X(cuptiEnableCallback) X(cuptiGetResultString) X(cuptiGetDeviceId) \
    X(cuptiProfilerInitialize) X(cuptiDeviceGetChipName) X(cuptiGetCubinCrc) \
    X(cuptiSassMetricsGetProperties) X(cuptiSassMetricsSetConfig) X(cuptiSassMetricsEnable) \
    X(cuptiSassMetricsDisable) X(cuptiSassMetricsGetDataProperties) X(cuptiSassMetricsFlushData)
/* clang-format on */
LAZY_LIBRARY(cupti, NULL, CUPTI_FUNCTIONS);

static void (*listener)(const struct notice *notice);

/* CUPTI's own use of the driver is none of the program's. */
static _Thread_local unsigned depth __attribute__((tls_model("initial-exec")));

static struct process_lock guard;
static ARRAY(struct configured_device {
    uint32_t number;
    uint64_t metric_ids[SASS_METRIC_COUNT];
}) devices;

static int check(int result, const char *doing, struct fault *fault)
{
    const char *text = NULL;

    switch (result) {
    case 0:
        return 0;
    case ERROR_PRIVILEGES:
    case ERROR_VIRTUAL_PRIVILEGES:
        return fault_set(fault, EACCES,
                         "this user may not read the GPU's performance counters; run as root (in a "
                         "container, with CAP_SYS_ADMIN), or load the nvidia module with "
                         "NVreg_RestrictProfilingToAdminUsers=0");
    case ERROR_OTHER_SUBSCRIBER:
    case ERROR_HARDWARE_BUSY:
        return fault_set(fault, EBUSY,
                         "another tool is using CUPTI, which serves one at a time; run without "
                         "Nsight, torch.profiler and the like, or pause DCGM");
    default:
        cupti.cuptiGetResultString(result, &text);
        return fault_set(fault, EIO, "CUPTI cannot %s: %s", doing, text ? text : "unknown error");
    }
}

static int ask(int (*function)(void *), void *request, const char *doing, struct fault *fault)
{
    int result;

    depth++;
    result = function(request);
    depth--;
    return check(result, doing, fault);
}

static void on_callback(void *user, uint32_t domain, uint32_t id, const void *data)
{
    struct notice notice;

    (void)user;
    if (!depth && notice_decode(domain, id, data, &notice))
        listener(&notice);
}

static int subscribe(struct fault *fault)
{
    void *subscriber;
    int result = cupti.cuptiSubscribe(&subscriber, on_callback, NULL);

    for (size_t i = 0; !result && notice_call_at(i); i++) {
        result = cupti.cuptiEnableCallback(1, subscriber, NOTICE_DOMAIN_DRIVER, notice_call_at(i));
        if (result == ERROR_INVALID_PARAMETER) /* The call is newer than this CUPTI. */
            result = 0;
    }
    /* With less than the whole domain, CUPTI counts only the first kernel of each module. */
    if (!result)
        result = cupti.cuptiEnableDomain(1, subscriber, NOTICE_DOMAIN_RESOURCE);
    return check(result, "watch the program", fault);
}

int cupti_start(const void *caller, void (*listen)(const struct notice *notice),
                struct fault *fault)
{
    struct buffer path = {0};
    int error = find_cupti(caller, &path, fault);

    cupti_library.file = buffer_string(&path);
    if (!error && (error = lazy_library_open(&cupti_library, fault)))
        fault_describe(fault, "%s cannot count machine code; " CUPTI_ADVICE, buffer_string(&path));
    cupti_library.file = NULL;
    buffer_free(&path);
    listener = listen;
    return error ? error : subscribe(fault);
}

static int configure(struct configured_device *device, struct fault *fault)
{
    struct {
        struct request_head head;
    } start = {{sizeof(start), NULL}};
    struct {
        struct request_head head;
        size_t device;
        const char *name;
    } chip = {.device = device->number};
    struct {
        uint64_t id;
        uint8_t granularity; /* 0: the whole device. */
    } metrics[SASS_METRIC_COUNT] = {0};
    struct {
        struct request_head head;
        size_t count;
        void *metrics;
        uint32_t device;
    } choice = {.count = SASS_METRIC_COUNT, .metrics = metrics, .device = device->number};
    int error = ask(cupti.cuptiProfilerInitialize, &start, "start its profiler", fault);

    if (!error)
        error = ask(cupti.cuptiDeviceGetChipName, SIZED(chip, name), "identify the device", fault);
    for (size_t i = 0; !error && i < SASS_METRIC_COUNT; i++) {
        struct {
            struct request_head head;
            const char *chip, *name;
            uint64_t id;
            const char *full_name, *description;
        } metric = {.chip = chip.name, .name = metric_names[i]};

        error = ask(cupti.cuptiSassMetricsGetProperties, SIZED(metric, description),
                    "count instructions on this device", fault);
        metrics[i].id = device->metric_ids[i] = metric.id;
    }
    return error ? error
                 : ask(cupti.cuptiSassMetricsSetConfig, SIZED(choice, device),
                       "count instructions on this device", fault);
}

static int find_device(CUcontext context, struct configured_device *device, struct fault *fault)
{
    int error = check(cupti.cuptiGetDeviceId(context, &device->number), "find the device", fault);
    size_t at = 0;

    if (error)
        return error;
    process_lock(&guard, &devices, sizeof(devices));
    while (at < devices.count && devices.items[at].number != device->number)
        at++;
    if (at < devices.count)
        *device = devices.items[at];
    else if (!array_reserve(&devices, 1))
        error = -ENOMEM;
    else if (!(error = configure(device, fault)))
        devices.items[devices.count++] = *device;
    process_unlock(&guard);
    return error;
}

int cupti_enable(CUcontext context, struct fault *fault)
{
    struct {
        struct request_head head;
        CUcontext context;
        uint8_t patch_at_launch;
    } request = {.context = context, .patch_at_launch = 1};
    int error = cuda_check(cuda.cuCtxPushCurrent_v2(context), "enter its context", fault);

    if (error)
        return error;
    error = find_device(context, &(struct configured_device){0}, fault);
    if (!error)
        error = ask(cupti.cuptiSassMetricsEnable, SIZED(request, patch_at_launch), "begin to count",
                    fault);
    cuda.cuCtxPopCurrent_v2(&context);
    return error;
}

int cupti_disable(CUcontext context, struct fault *fault)
{
    struct {
        struct request_head head;
        CUcontext context;
        size_t dropped;
    } request = {.context = context};

    return ask(cupti.cuptiSassMetricsDisable, SIZED(request, dropped), "stop counting", fault);
}

static int append_counts(const struct configured_device *device,
                         const struct instruction_data *data, size_t value_count,
                         struct cupti_counts *counts)
{
    for (size_t i = 0; data->symbol && i < value_count; i++)
        for (enum sass_metric metric = 0; metric < SASS_METRIC_COUNT; metric++)
            if (data->values[i].value && data->values[i].id == device->metric_ids[metric] &&
                !array_push(counts, (struct cupti_count){data->checksum, data->symbol, data->offset,
                                                         metric, data->values[i].value}))
                return -ENOMEM;
    return 0;
}

int cupti_take_counts(CUcontext context, struct cupti_counts *counts, struct fault *fault)
{
    struct {
        struct request_head head;
        CUcontext context;
        size_t count, value_count;
        struct instruction_data *data; /* Not part of the size, by the header's own definition. */
    } request = {.context = context};
    struct configured_device device = {0};
    struct metric_value *values;
    int error = find_device(context, &device, fault);

    if (!error)
        error = ask(cupti.cuptiSassMetricsGetDataProperties, SIZED(request, value_count),
                    "give its counts", fault);
    if (error || !request.count || !request.value_count)
        return error;
    request.data = calloc(request.count, sizeof(*request.data));
    values = calloc(request.count, request.value_count * sizeof(*values));
    error = request.data && values ? 0 : -ENOMEM;
    for (size_t i = 0; !error && i < request.count; i++)
        request.data[i] = (struct instruction_data){{sizeof(*request.data), NULL},
                                                    .values = values + i * request.value_count};
    if (!error)
        error = ask(cupti.cuptiSassMetricsFlushData, SIZED(request, value_count), "give its counts",
                    fault);
    for (size_t i = 0; !error && i < request.count; i++)
        error = append_counts(&device, &request.data[i], request.value_count, counts);
    free(request.data);
    free(values);
    return error;
}

int cupti_checksum(struct span cubin, uint32_t *checksum, struct fault *fault)
{
    struct {
        size_t size, cubin_size;
        const void *cubin;
        uint64_t checksum;
    } request = {sizeof(request), cubin.size, cubin.data, 0};
    int error = ask(cupti.cuptiGetCubinCrc, &request, "identify it", fault);

    *checksum = request.checksum; /* Counts carry only the low half. */
    return error;
}
