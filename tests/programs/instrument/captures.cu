// captures WAY: captures while other threads or contexts launch, and prints the total.
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__global__ void captured(int *total)
{
    atomicAdd_system(total, 1); // captured
}

__global__ void beside(int *total)
{
    atomicAdd_system(total, 1000); // beside
}

static int *total;

static void check(int status)
{
    if (status) {
        printf("error %d\n", status);
        exit(1);
    }
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;

    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void *launch_beside(void *stream)
{
    beside<<<1, 32, 0, (cudaStream_t)stream>>>(total);
    check(cudaGetLastError());
    return NULL;
}

// `to` waits for what is in `from`, which is a stream of the current context.
static void link(cudaStream_t from, cudaStream_t to)
{
    cudaEvent_t event;

    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    check(cudaEventRecord(event, from));
    check(cudaStreamWaitEvent(to, event));
}

int main(int, char **arguments)
{
    auto is = [&](const char *way) { return !strcmp(arguments[1], way); };
    cudaStream_t stream = new_stream(), second_stream;
    CUcontext first, second = NULL;
    cudaGraphExec_t executable;
    cudaFuncAttributes attributes;
    cudaGraph_t graph;
    pthread_t thread;

    check(cudaHostAlloc(&total, sizeof(*total), cudaHostAllocPortable));
    *total = 0;
    check(cuCtxGetCurrent(&first));
    if (!is("thread"))
        check(cuCtxCreate(&second, NULL, 0, 0));
    second_stream = new_stream();
    check(cudaFuncGetAttributes(&attributes, beside));
    check(cuCtxSetCurrent(first));

    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    captured<<<1, 32, 0, stream>>>(total);
    if (is("thread")) {
        check(pthread_create(&thread, NULL, launch_beside, second_stream));
        usleep(100000);
    } else {
        if (is("joined"))
            link(stream, second_stream);
        check(cuCtxSetCurrent(second));
        launch_beside(second_stream);
        if (is("joined"))
            link(second_stream, stream);
        check(cuCtxSetCurrent(first));
    }
    check(cudaStreamEndCapture(stream, &graph));
    if (is("thread"))
        check(pthread_join(thread, NULL));
    check(cudaStreamSynchronize(second_stream));

    if (is("context")) // The graph need not be of the current context.
        check(cuCtxSetCurrent(second));
    check(cudaGraphInstantiate(&executable, graph, 0));
    for (int i = 0; i < 3; i++)
        check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
    printf("%d\n", *total);
}
