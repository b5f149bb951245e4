#include "cuda/sass/node_work.h"

#include <stdint.h>

static CUresult read_kernel(CUgraphNode node, struct node_work *work)
{
    CUresult result = cuda.cuGraphKernelNodeGetParams_v2(node, &work->kernel);

    if (!result)
        result = cuda.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                    &work->cluster);
    if (!result)
        result = cuda.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                    &work->cooperative);
    return result;
}

CUresult node_work_read(CUgraphNode node, struct node_work *work)
{
    CUresult result;

    *work = (struct node_work){.type = CU_GRAPH_NODE_TYPE_EMPTY};
    if ((result = cuda.cuGraphNodeGetType(node, &work->type)))
        return result;
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel(node, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return cuda.cuGraphMemcpyNodeGetParams(node, &work->copy);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return cuda.cuGraphMemsetNodeGetParams(node, &work->fill);
    case CU_GRAPH_NODE_TYPE_HOST:
        return cuda.cuGraphHostNodeGetParams(node, &work->host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return cuda.cuGraphChildGraphNodeGetGraph(node, &work->child);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cuda.cuGraphEventWaitNodeGetEvent(node, &work->event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cuda.cuGraphEventRecordNodeGetEvent(node, &work->event);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUfunction node_work_function(const struct node_work *work)
{
    CUfunction function = work->kernel.func;

    return function || !cuda.cuKernelGetFunction(&function, work->kernel.kern) ? function : NULL;
}

bool node_work_fits(const struct node_work *work)
{
    int limit = 0;

    return work->type != CU_GRAPH_NODE_TYPE_KERNEL || !work->kernel.sharedMemBytes ||
           (!cuda.cuFuncGetAttribute(&limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     node_work_function(work)) &&
            work->kernel.sharedMemBytes <= (unsigned)limit);
}

static CUresult enqueue_kernel(const struct node_work *work, CUstream stream)
{
    const CUDA_KERNEL_NODE_PARAMS *kernel = &work->kernel;
    CUlaunchAttribute attributes[2] = {0};
    CUlaunchConfig shape = {
        kernel->gridDimX,   kernel->gridDimY,  kernel->gridDimZ,       kernel->blockDimX,
        kernel->blockDimY,  kernel->blockDimZ, kernel->sharedMemBytes, stream,
        .attrs = attributes};

    if (work->cluster.clusterDim.x)
        attributes[shape.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = work->cluster};
    if (work->cooperative.cooperative)
        attributes[shape.numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = work->cooperative};
    return cuda.cuLaunchKernelEx(&shape, node_work_function(work), kernel->kernelParams,
                                 kernel->extra);
}

/* One side of a copy. */
struct place {
    CUdeviceptr address; /* Of the first byte; 0 for an array. */
    unsigned type;       /* A CUmemorytype, or 0 for pageable memory. */
};

static struct place locate(CUmemorytype type, const void *host, CUdeviceptr device, size_t offset)
{
    struct place place = {(type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset, 0};

    if (type == CU_MEMORYTYPE_ARRAY)
        return (struct place){0, CU_MEMORYTYPE_DEVICE};
    if (cuda.cuPointerGetAttribute(&place.type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, place.address))
        place.type = 0;
    return place;
}

static CUresult enqueue_copy(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    struct place from =
        locate(copy->srcMemoryType, copy->srcHost, copy->srcDevice,
               copy->srcXInBytes + (copy->srcY + copy->srcZ * copy->srcHeight) * copy->srcPitch);
    struct place to =
        locate(copy->dstMemoryType, copy->dstHost, copy->dstDevice,
               copy->dstXInBytes + (copy->dstY + copy->dstZ * copy->dstHeight) * copy->dstPitch);
    CUresult result = CUDA_SUCCESS;

    /* The driver may read such memory within the call, before earlier nodes have written it. */
    if (!from.type || (from.type == CU_MEMORYTYPE_HOST && to.type != CU_MEMORYTYPE_DEVICE))
        result = cuda.cuStreamSynchronize(stream);
    if (result)
        return result;
    /* A single row may be longer than any pitch. */
    if (from.address && to.address && copy->Height == 1 && copy->Depth == 1)
        return cuda.cuMemcpyAsync(to.address, from.address, copy->WidthInBytes, stream);
    return cuda.cuMemcpy3DAsync_v2(copy, stream);
}

static CUresult enqueue_fill(const CUDA_MEMSET_NODE_PARAMS *fill, CUstream stream)
{
    if (fill->height == 1 && fill->elementSize == 1)
        return cuda.cuMemsetD8Async(fill->dst, fill->value, fill->width, stream);
    if (fill->height == 1 && fill->elementSize == 2)
        return cuda.cuMemsetD16Async(fill->dst, fill->value, fill->width, stream);
    if (fill->height == 1)
        return cuda.cuMemsetD32Async(fill->dst, fill->value, fill->width, stream);
    if (fill->elementSize == 1)
        return cuda.cuMemsetD2D8Async(fill->dst, fill->pitch, fill->value, fill->width,
                                      fill->height, stream);
    if (fill->elementSize == 2)
        return cuda.cuMemsetD2D16Async(fill->dst, fill->pitch, fill->value, fill->width,
                                       fill->height, stream);
    return cuda.cuMemsetD2D32Async(fill->dst, fill->pitch, fill->value, fill->width, fill->height,
                                   stream);
}

CUresult node_work_enqueue(const struct node_work *work, CUstream stream)
{
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return enqueue_kernel(work, stream);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return enqueue_copy(&work->copy, stream);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return enqueue_fill(&work->fill, stream);
    case CU_GRAPH_NODE_TYPE_HOST:
        return cuda.cuLaunchHostFunc(stream, work->host.fn, work->host.userData);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cuda.cuStreamWaitEvent(stream, work->event, 0);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cuda.cuEventRecord(work->event, stream);
    default:
        return CUDA_SUCCESS;
    }
}
