#include "cuda/sass/notices.h"

#include <string.h>

#include "base/array.h"

enum call_kind {
    LAUNCH_WITHOUT_STREAM,
    LAUNCH_GRID,
    LAUNCH_KERNEL,
    LAUNCH_CONFIGURED,
    LAUNCH_GRAPH,
    ADD_NODE,
    ADD_NODE_WITH_EDGES,
    INSTANTIATE,
    INSTANTIATE_WITH_FLAGS,
    INSTANTIATE_WITH_PARAMETERS,
    UPDATE,
    SET_OLD_KERNEL, /* Its parameters end before the CUkernel. */
    SET_KERNEL,
    SET_COPY,
    SET_FILL,
    SET_HOST,
    SET_CHILD,
    SET_RECORD,
    SET_WAIT,
    SET_NODE,
    SET_ENABLED,
    DESTROY,
};

static const struct call {
    uint32_t id;
    enum call_kind kind;
    bool is_per_thread; /* Its NULL stream is the thread's own. */
} calls[] = {
    {115, LAUNCH_WITHOUT_STREAM, false},
    {116, LAUNCH_WITHOUT_STREAM, false},
    {480, LAUNCH_WITHOUT_STREAM, false},
    {117, LAUNCH_GRID, false},
    {307, LAUNCH_KERNEL, false},
    {442, LAUNCH_KERNEL, true},
    {477, LAUNCH_KERNEL, false},
    {478, LAUNCH_KERNEL, true},
    {652, LAUNCH_CONFIGURED, false},
    {653, LAUNCH_CONFIGURED, true},
    {514, LAUNCH_GRAPH, false},
    {515, LAUNCH_GRAPH, true},
    {712, ADD_NODE, false},
    {723, ADD_NODE_WITH_EDGES, false},
    {513, INSTANTIATE, false},
    {578, INSTANTIATE, false},
    {643, INSTANTIATE_WITH_FLAGS, false},
    {656, INSTANTIATE_WITH_PARAMETERS, false},
    {657, INSTANTIATE_WITH_PARAMETERS, false},
    {561, UPDATE, false},
    {696, UPDATE, false},
    {538, SET_OLD_KERNEL, false},
    {692, SET_KERNEL, false},
    {562, SET_COPY, false},
    {563, SET_FILL, false},
    {564, SET_HOST, false},
    {586, SET_CHILD, false},
    {595, SET_RECORD, false},
    {596, SET_WAIT, false},
    {714, SET_NODE, false},
    {650, SET_ENABLED, false},
    {516, DESTROY, false},
};

enum {
    RESOURCE_CONTEXT_CREATED = 1,
    RESOURCE_CONTEXT_ENDING = 2,
    RESOURCE_MODULE_LOADED = 6,
    RESOURCE_NODE_ENDING = 14,
};

struct resource_data {
    CUcontext context;
    CUstream stream;
    const union {
        struct {
            uint32_t id;
            size_t size;
            const void *cubin;
        } module;
        struct {
            CUgraph graph, original;
            CUgraphNode node;
        } graph;
    } *of;
};

/* CUgraphNodeParams, which older headers lack. */
struct node_parameters {
    int type, reserved[3];
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        struct {
            int flags, reserved;
            CUcontext context;
            CUDA_MEMCPY3D parameters;
        } copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        CUgraph child;
        struct {
            uint64_t condition;
            int type;
            unsigned count;
            const CUgraph *bodies;
        } conditional;
    };
};

union arguments {
    struct {
        CUfunction function;
        int size[2];
        CUstream stream;
    } grid;
    struct {
        CUfunction function;
        unsigned sizes[7];
        CUstream stream;
    } kernel;
    const CUlaunchConfig *configuration;
    struct {
        const CUgraphNode *node;
        const void *others[3];
        const struct node_parameters *parameters[2]; /* Without edges, and with. */
    } addition;
    struct {
        const CUgraphExec *executable;
        CUgraph graph;
        union {
            uint64_t flags;
            const CUDA_GRAPH_INSTANTIATE_PARAMS *parameters;
        };
    } instantiation;
    struct {
        CUgraphExec executable;
        union {
            CUstream stream;
            CUgraph graph;
            CUgraphNode node;
        };
        union {
            const CUDA_KERNEL_NODE_PARAMS *kernel;
            const CUDA_MEMCPY3D *copy;
            const CUDA_MEMSET_NODE_PARAMS *fill;
            const CUDA_HOST_NODE_PARAMS *host;
            const struct node_parameters *parameters;
            CUevent event;
            CUgraph child;
            unsigned is_enabled;
        };
    } use;
};

struct call_data {
    uint32_t has_returned;
    const char *function;
    const union arguments *arguments;
    const CUresult *result;
    const char *symbol;
    CUcontext context;
};

uint32_t notice_call_at(size_t position)
{
    return position < COUNT_OF(calls) ? calls[position].id : 0;
}

static bool decode_resource(uint32_t id, const struct resource_data *data, struct notice *notice)
{
    *notice = (struct notice){.context = data->context};
    switch (id) {
    case RESOURCE_CONTEXT_CREATED:
        notice->event = NOTICE_CONTEXT_CREATED;
        return true;
    case RESOURCE_CONTEXT_ENDING:
        notice->event = NOTICE_CONTEXT_ENDING;
        return true;
    case RESOURCE_MODULE_LOADED:
        notice->event = NOTICE_MODULE_LOADED;
        notice->cubin = span_of(data->of->module.cubin, data->of->module.size);
        return true;
    case RESOURCE_NODE_ENDING:
        notice->event = NOTICE_NODE_ENDING;
        notice->node = data->of->graph.node;
        return true;
    default:
        return false;
    }
}

static CUstream stream_of(enum call_kind kind, const union arguments *given)
{
    switch (kind) {
    case LAUNCH_GRID:
        return given->grid.stream;
    case LAUNCH_KERNEL:
        return given->kernel.stream;
    case LAUNCH_CONFIGURED:
        return given->configuration ? given->configuration->hStream : NULL;
    case LAUNCH_GRAPH:
        return given->use.stream;
    default:
        return NULL;
    }
}

static void decode_launch(const struct call *call, const struct call_data *data,
                          struct notice *notice)
{
    notice->event = data->has_returned ? NOTICE_LAUNCH_ENDED : NOTICE_LAUNCH_BEGINS;
    notice->stream = stream_of(call->kind, data->arguments);
    if (!notice->stream && call->is_per_thread)
        notice->stream = CU_STREAM_PER_THREAD;
    if (call->kind == LAUNCH_GRAPH)
        notice->executable = data->arguments->use.executable;
    else
        notice->kernel = data->symbol;
}

static bool decode_addition(enum call_kind kind, const union arguments *given,
                            struct notice *notice)
{
    const struct node_parameters *parameters = given->addition.parameters[kind != ADD_NODE];

    if (parameters->type != CUDA_NODE_TYPE_CONDITIONAL)
        return false;
    notice->event = NOTICE_CONDITIONAL_ADDED;
    notice->node = *given->addition.node;
    notice->bodies = parameters->conditional.bodies;
    notice->body_count = parameters->conditional.count;
    return true;
}

static void decode_instantiation(enum call_kind kind, const struct call_data *data,
                                 struct notice *notice)
{
    const union arguments *given = data->arguments;
    uint64_t flags = 0;

    notice->event = data->has_returned ? NOTICE_INSTANTIATION_ENDED : NOTICE_INSTANTIATION_BEGINS;
    notice->graph = given->instantiation.graph;
    if (!data->has_returned || notice->failed)
        return;
    if (kind == INSTANTIATE_WITH_FLAGS)
        flags = given->instantiation.flags;
    else if (kind == INSTANTIATE_WITH_PARAMETERS)
        flags = given->instantiation.parameters->flags;
    notice->executable = *given->instantiation.executable;
    notice->is_for_device = flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
}

static struct node_work work_of_node(const struct node_parameters *given)
{
    struct node_work work = {.type = given->type};

    if (work.type == CU_GRAPH_NODE_TYPE_KERNEL)
        work.kernel = given->kernel;
    else if (work.type == CU_GRAPH_NODE_TYPE_MEMCPY)
        work.copy = given->copy.parameters;
    else if (work.type == CU_GRAPH_NODE_TYPE_MEMSET)
        work.fill = given->fill;
    else if (work.type == CU_GRAPH_NODE_TYPE_HOST)
        work.host = given->host;
    else if (work.type == CU_GRAPH_NODE_TYPE_GRAPH)
        work.child = given->child;
    else
        work.event = given->event;
    return work;
}

static struct node_work work_of(enum call_kind kind, const union arguments *given)
{
    struct node_work work = {.type = CU_GRAPH_NODE_TYPE_KERNEL};

    switch (kind) {
    case UPDATE:
        return (struct node_work){CU_GRAPH_NODE_TYPE_GRAPH, .child = given->use.graph};
    case SET_OLD_KERNEL:
        memcpy(&work.kernel, given->use.kernel, offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
        return work;
    case SET_KERNEL:
        return (struct node_work){CU_GRAPH_NODE_TYPE_KERNEL, .kernel = *given->use.kernel};
    case SET_COPY:
        return (struct node_work){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *given->use.copy};
    case SET_FILL:
        return (struct node_work){CU_GRAPH_NODE_TYPE_MEMSET, .fill = *given->use.fill};
    case SET_HOST:
        return (struct node_work){CU_GRAPH_NODE_TYPE_HOST, .host = *given->use.host};
    case SET_CHILD:
        return (struct node_work){CU_GRAPH_NODE_TYPE_GRAPH, .child = given->use.child};
    case SET_RECORD:
        return (struct node_work){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = given->use.event};
    case SET_WAIT:
        return (struct node_work){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = given->use.event};
    default:
        return work_of_node(given->use.parameters);
    }
}

static void decode_change(enum call_kind kind, const union arguments *given, struct notice *notice)
{
    notice->event = kind == SET_ENABLED ? NOTICE_NODE_SWITCHED : NOTICE_GRAPH_CHANGED;
    notice->executable = given->use.executable;
    notice->node = kind == UPDATE ? NULL : given->use.node;
    if (kind == SET_ENABLED)
        notice->is_enabled = given->use.is_enabled;
    else
        notice->work = work_of(kind, given);
}

static bool decode_call(const struct call *call, const struct call_data *data,
                        struct notice *notice)
{
    bool succeeded = data->has_returned && !*data->result;

    *notice = (struct notice){.context = data->context, .failed = data->has_returned && !succeeded};
    switch (call->kind) {
    case LAUNCH_WITHOUT_STREAM:
    case LAUNCH_GRID:
    case LAUNCH_KERNEL:
    case LAUNCH_CONFIGURED:
    case LAUNCH_GRAPH:
        decode_launch(call, data, notice);
        return true;
    case INSTANTIATE:
    case INSTANTIATE_WITH_FLAGS:
    case INSTANTIATE_WITH_PARAMETERS:
        decode_instantiation(call->kind, data, notice);
        return true;
    case ADD_NODE:
    case ADD_NODE_WITH_EDGES:
        return succeeded && decode_addition(call->kind, data->arguments, notice);
    case DESTROY: /* Afterwards, the handle may be another graph's. */
        notice->event = NOTICE_GRAPH_ENDING;
        notice->executable = data->arguments->use.executable;
        return !data->has_returned;
    default:
        if (succeeded)
            decode_change(call->kind, data->arguments, notice);
        return succeeded;
    }
}

bool notice_decode(uint32_t domain, uint32_t id, const void *data, struct notice *notice)
{
    for (size_t i = 0; domain == NOTICE_DOMAIN_DRIVER && i < COUNT_OF(calls); i++)
        if (calls[i].id == id)
            return decode_call(&calls[i], data, notice);
    return domain == NOTICE_DOMAIN_RESOURCE && decode_resource(id, data, notice);
}
