/* Kernels, running behind the program's back. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/drivers/cuda/work.h"

#define QUEUE_DEPTH 64

struct job {
    struct queue queue;
    uint64_t ticket;
    struct launch launch;
};

static ARRAY(struct job *) jobs;
static uint64_t next_ticket;

uint64_t work_next_ticket(void)
{
    return next_ticket;
}

static bool follows(struct queue later, struct queue earlier)
{
    if (later.context && later.context != earlier.context)
        return false;
    if (later.id == QUEUE_ALL || later.id == earlier.id)
        return true;
    return (later.id == QUEUE_LEGACY && !earlier.non_blocking) ||
           (earlier.id == QUEUE_LEGACY && !later.non_blocking);
}

bool work_pending(struct queue queue, uint64_t ticket)
{
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i]->ticket < ticket && follows(queue, jobs.items[i]->queue))
            return true;
    }
    return false;
}

void work_finish(struct queue queue, uint64_t ticket)
{
    while (work_pending(queue, ticket))
        driver_wait();
}

void work_drain(CUcontext context)
{
    work_finish((struct queue){context, QUEUE_ALL, false}, next_ticket);
}

static CUresult execute(struct job *job)
{
    struct sim_launch shape = job->launch.shape;
    ARRAY(void *) arguments = {0};
    struct fault fault = {0};
    size_t offset = 0, size;
    int error;

    while ((size = sim_parameter_size(job->launch.kernel, arguments.count))) {
        sim_must(array_push(&arguments, job->launch.arguments.data + offset));
        offset += size;
    }
    shape.arguments = arguments.items;
    shape.seed = settings.seed;
    shape.cancel = &driver_dead;
    for (uint64_t ms = 0; ms < settings.delay_ms && !driver_dead; ms++)
        usleep(1000);
    error = sim_run(job->launch.kernel, &shape, &fault);
    while (settings.hang && !driver_dead)
        usleep(10000);
    free(arguments.items);
    if (error == -ENOSYS || error == -EDEADLK || (error && getenv("STANDIN_VERBOSE")))
        fprintf(stderr, "stand-in: %s\n", fault.text);
    if (!error)
        return CUDA_SUCCESS;
    return error == -EFAULT ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_ERROR_LAUNCH_FAILED;
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    CUresult status;

    driver_lock();
    work_finish(job->queue, job->ticket);
    status = job->queue.context->fault;
    driver_unlock();
    status = status ?: execute(job);
    driver_lock();
    job->queue.context->fault = job->queue.context->fault ?: status;
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i] == job)
            jobs.items[i] = jobs.items[--jobs.count];
    }
    buffer_free(&job->launch.arguments);
    free(job);
    driver_unlock();
    return NULL;
}

void work_submit(struct queue queue, const struct launch *launch)
{
    struct job *job = malloc(sizeof(*job));
    sigset_t all, before;
    pthread_t thread;

    sim_must(job && array_push(&jobs, job));
    *job = (struct job){queue, next_ticket++, {launch->kernel, .shape = launch->shape}};
    buffer_append_span(&job->launch.arguments, buffer_span(&launch->arguments));
    /* The program's signals are for its own threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sim_must(pthread_create(&thread, NULL, run_job, job) == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(thread);
    while (jobs.count > QUEUE_DEPTH)
        driver_wait();
}
